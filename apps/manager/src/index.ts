import type { Provider } from "@hostwright/core";
import type { Terminal } from "./cli/app.ts";
import { runProgram } from "./cli/program.ts";
import { processTerminal } from "./cli/terminal.ts";

export interface ManagerOptions {
  /** A function is called only by commands that need the providers, which keeps `--help` fast. */
  readonly providers: readonly Provider[] | (() => Promise<readonly Provider[]>);
  /** Default: this process's. */
  readonly terminal?: Terminal;
}

export interface Manager {
  /** Runs one `hostwright` command line, and gives its exit status. */
  run(args: readonly string[]): Promise<number>;
}

export type { Terminal };

/** The `hostwright` command, with these providers. */
export function createManager({ providers, terminal = processTerminal() }: ManagerOptions): Manager {
  const load = async (): Promise<readonly Provider[]> => (typeof providers === "function" ? providers() : providers);
  return {
    run: (args) =>
      runProgram(args, {
        terminal,
        providers: async () => new Map((await load()).map((provider) => [provider.type, provider])),
      }),
  };
}
