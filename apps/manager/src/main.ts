#!/usr/bin/env node
import { errorText } from "./cli/terminal.ts";
import { createManager } from "./index.ts";

/** Node would print the line of source that failed, which in the bundle is a whole minified file. */
function crash(error: unknown): never {
  const message = error instanceof Error ? error.message : String(error);
  const line = `internal error: ${message.replaceAll("\n", " ")} (HOSTWRIGHT_DEBUG=1 shows where)`;
  process.stderr.write(errorText(process.env.HOSTWRIGHT_DEBUG ? error : line, process.env));
  process.exit(1);
}

const unfinished = (): never => crash("the command ended before its work did");
process.on("uncaughtException", crash).on("beforeExit", unfinished);

const manager = createManager({ providers: async () => (await import("./providers.ts")).builtInProviders() });
process.exitCode = await manager.run(process.argv.slice(2));
process.off("beforeExit", unfinished);
