import { styleText } from "node:util";
import type { Output, Terminal } from "./app.ts";

export type Paint = (style: "bold" | "dim" | "red" | "green" | "yellow" | "cyan", text: string) => string;

export function painter(output: Output, env: Terminal["env"]): Paint {
  const colours = output.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb";
  return (style, text) => (colours ? styleText(style, text, { validateStream: false }) : text);
}

/** Providers' and users' text cannot move the cursor or forge a line. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, " ");
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
