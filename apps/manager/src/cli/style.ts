import { styleText } from "node:util";
import type { Output, Terminal } from "./app.ts";

export type Paint = (style: "bold" | "dim" | "red" | "green" | "yellow" | "cyan", text: string) => string;

/** What moves a terminal's cursor, breaks a line or turns the direction of text round. */
const controls = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
/** The same, or as the first group what lays out our own text: a line end, a tab, or one of `Paint`'s styles. */
const controlsOrLayout = new RegExp(`([\\n\\t]|\\x1b\\[(?:1|2|22|3[12369])m)|${controls.source}`, "gu");

export function hasColours(output: Output, env: Terminal["env"]): boolean {
  return output.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb";
}

/** What it paints is part of one line. */
export function painter(output: Output, env: Terminal["env"]): Paint {
  if (!hasColours(output, env)) return (_style, text) => printable(text);
  return (style, text) => styleText(style, printable(text), { validateStream: false });
}

/** For a part of one line, which providers' and users' text then cannot leave. */
export function printable(text: string): string {
  return text.replace(controls, " ");
}

/** For whole lines. The spelling is that of JSON and of quoted YAML, so a program reads the same data as before. */
export function spellOutControls(text: string, keepColours = false): string {
  const spell = (found: string): string => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}${found.slice(1)}`;
  return text.replace(controlsOrLayout, (found, layout?: string) =>
    layout !== undefined && (keepColours || layout.length === 1) ? found : spell(found),
  );
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
