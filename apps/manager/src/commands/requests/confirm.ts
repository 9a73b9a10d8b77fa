import { createInterface } from "node:readline";
import { digest } from "@hostwright/core";
import type { Terminal } from "../../cli/app.ts";

export interface ConfirmFlags {
  readonly yes?: boolean;
  readonly digest?: string;
}

async function firstLine(input: NodeJS.ReadableStream): Promise<string> {
  const lines = createInterface({ input, terminal: false });
  const { value = "" } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return value;
}

/**
 * Returns once a person has agreed to what was shown, and throws otherwise.
 * @param shown What identifies it. A digest given for anything else is refused.
 */
export async function confirm(
  { stdin, stderr }: Terminal,
  flags: ConfirmFlags,
  question: string,
  shown: unknown,
): Promise<void> {
  const expected = digest("confirm", shown).slice(0, 12);
  if (flags.digest !== undefined && flags.digest !== expected)
    throw new Error(`nothing was done: that digest is for another list. The one above has --digest ${expected}`);
  if (flags.digest !== undefined || flags.yes) return;
  if (!stdin?.isTTY) {
    throw new Error(
      `nothing was done: there is no terminal to ask on. To agree to exactly the above, add --digest ${expected} (or --yes).`,
    );
  }
  stderr.write(`${question} [y/N] `);
  if (!/^y(es)?$/i.test((await firstLine(stdin)).trim())) throw new Error("nothing was done.");
}
