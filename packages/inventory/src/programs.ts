import { spawn } from "node:child_process";
import { formatDuration } from "@hostwright/core";

export type Variables = Readonly<Record<string, string | undefined>>;

export interface Limits {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
}

export interface RunOptions extends Limits {
  readonly cwd: string;
  readonly env: Variables;
  readonly input?: string;
}

export class MissingProgram extends Error {}

/** The program ran to its end and refused its input, so another try would give the same. */
export class Refused extends Error {}

const longestComplaint = 64 * 1024;

/** Gives the program's output, or rejects with its complaint. */
export function run(program: string, args: readonly string[], options: RunOptions): Promise<Buffer> {
  const { cwd, env, input, signal, timeoutMs } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    // In a session of its own it has no terminal to prompt on, and its helpers can be ended along with it.
    const child = spawn(program, args, { cwd, env, detached: true });
    const output: Buffer[] = [];
    let complaint = "";

    function settle(error?: Error): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      if (error) reject(error);
      else resolve(Buffer.concat(output));
    }

    function end(reason: string): void {
      try {
        if (child.pid !== undefined) process.kill(-child.pid, "SIGKILL");
      } catch {
        // It has ended by itself meanwhile.
      }
      settle(new Error(reason));
    }

    const abort = (): void => end(`${program} was stopped`);
    const timer = setTimeout(() => end(`${program} did not finish within ${formatDuration(timeoutMs)}`), timeoutMs);
    signal?.addEventListener("abort", abort);
    child.on("error", (error) =>
      settle(new MissingProgram(`cannot run ${program}; is it installed? (${error.message})`)),
    );
    child.on("close", (code) => {
      const Failure = code === null ? Error : Refused;
      settle(code === 0 ? undefined : new Failure(complaint.trim() || `${program} failed and gave no reason`));
    });
    child.stdout.on("data", (chunk: Buffer) => output.push(chunk));
    child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
      if (complaint.length < longestComplaint) complaint += chunk;
    });
    // A program that exits before it has read its input says why through its status.
    child.stdin.on("error", () => {}).end(input);
  });
}
