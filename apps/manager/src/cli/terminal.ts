import { EventEmitter } from "node:events";
import { fstatSync, writeFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { getSystemErrorMap } from "node:util";
import type { Output, Terminal } from "./app.ts";
import { hasColours, printable, spellOutControls } from "./style.ts";

/** Node's own stream for a file takes a write that a full disk has cut short for a whole one. */
function fileOutput(descriptor: number): Output {
  const events = new EventEmitter();
  return {
    write(text) {
      try {
        writeFileSync(descriptor, text);
      } catch (error) {
        events.emit("error", error);
      }
    },
    on: (event, listener) => events.on(event, listener),
  };
}

export function processTerminal(): Terminal {
  return {
    get stdin() {
      return process.stdin;
    },
    // After a plain stat of a pipe, Node's `require` follows no more links. The bigint kind has a buffer of its own.
    stdout: fstatSync(1, { bigint: true }).isFile() ? fileOutput(1) : process.stdout,
    stderr: process.stderr,
    env: process.env,
  };
}

export function errorText(error: unknown, env: Terminal["env"]): string {
  const shown = error instanceof Error ? (env.HOSTWRIGHT_DEBUG ? error.stack : error.message) : undefined;
  return `error: ${(shown ?? String(error)).split("\n").map(printable).join("\n")}\n`;
}

function guardOutput(output: Output, env: Terminal["env"]): Output {
  const colours = hasColours(output, env);
  return {
    write: (text) => output.write(spellOutControls(text, colours)),
    writeControls: (text) => output.write(text),
    isTTY: output.isTTY,
    get columns() {
      return output.columns;
    },
    on: (event, listener) => output.on?.(event, listener),
  };
}

export interface GuardedTerminal {
  readonly terminal: Terminal;
  /** Whether some of the output could not be written. */
  wasCutShort(): Promise<boolean>;
}

/** All that a command prints passes here, where text stays text, and a failure to write is told in one line. */
export function guardTerminal(bare: Terminal): GuardedTerminal {
  const { stdout, stderr, env } = bare;
  let cutShort = false;
  stdout.on?.("error", ({ code, errno = 0, message }) => {
    // A reader such as `head` may close the pipe early.
    if (code === "EPIPE" || cutShort) return;
    cutShort = true;
    stderr.write(`error: cannot write to standard output: ${getSystemErrorMap().get(errno)?.[1] ?? message}\n`);
  });
  // There is nowhere left to tell of this, and it is no reason to stop half way through a change.
  stderr.on?.("error", () => {});
  return {
    terminal: {
      get stdin() {
        return bare.stdin;
      },
      stdout: guardOutput(stdout, env),
      stderr: guardOutput(stderr, env),
      env,
    },
    // A stream tells of a failed write in a later turn.
    wasCutShort: () => setImmediate().then(() => cutShort),
  };
}
