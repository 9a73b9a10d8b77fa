import { minute, second } from "@hostwright/core";
import type { Terminal } from "../cli/app.ts";
import { type Paint, painter, printable } from "../cli/style.ts";
import type { Narrator } from "./scenario.ts";

export interface ConsoleNarrator extends Narrator {
  heading(title: string, text: string): void;
  /** How many promises have been kept and broken. */
  readonly tally: { kept: number; broken: number };
}

const widestLine = 110;

function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of printable(text).split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

/** Such as 1:05:09. */
function stopwatch(ms: number): string {
  const parts = [(ms / minute) % 60, (ms / second) % 60].map((part) => `${Math.floor(part)}`.padStart(2, "0"));
  return [Math.floor(ms / minute / 60), ...parts].join(":");
}

export function consoleNarrator({ stdout, env }: Terminal): ConsoleNarrator {
  const paint = painter(stdout, env);
  const width = Math.max(40, Math.min(stdout.columns ?? widestLine, widestLine));
  const tally = { kept: 0, broken: 0 };

  function paragraph(label: string, text: string, styles: { label?: Parameters<Paint>[0]; dim?: boolean } = {}): void {
    const lines = wrap(text, width - label.length).map((line) => (styles.dim ? paint("dim", line) : line));
    stdout.write(
      `${styles.label ? paint(styles.label, label) : label}${lines.join(`\n${" ".repeat(label.length)}`)}\n`,
    );
  }

  return {
    tally,
    heading(title, text) {
      stdout.write(`\n${paint("bold", printable(title))}\n`);
      paragraph("  ", text);
    },
    scene(text) {
      stdout.write("\n");
      paragraph("  > ", text, { label: "cyan" });
    },
    quote(elapsedMs, subject, reason, message) {
      paragraph(`    ${stopwatch(elapsedMs)} `, `${subject} ${reason}: ${message}`, { label: "dim", dim: true });
    },
    list(lines) {
      for (const line of lines) stdout.write(`            ${printable(line).trimEnd()}\n`);
    },
    outcome(promise, met) {
      tally[met ? "kept" : "broken"]++;
      paragraph(met ? "    ok      " : "    NOT MET ", promise, { label: met ? "green" : "red" });
    },
  };
}
