import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import type { App } from "./app.ts";
import { defineConvergeCommands } from "./converge-commands.ts";
import type { Bind } from "./define.ts";
import { defineDemoCommands } from "./demo-commands.ts";
import { withExamples } from "./flags.ts";
import { defineInspectCommands } from "./inspect-commands.ts";
import { defineRequestCommands } from "./request-commands.ts";
import { defineSetupCommands } from "./setup-commands.ts";
import { errorText, guardTerminal } from "./terminal.ts";

async function runCommand(args: readonly string[], app: App): Promise<number> {
  const { stdout, stderr, env } = app.terminal;
  let status = 0;
  const bind: Bind = (command, load) => {
    command.action(async () => {
      (await import("../runtime/v8.ts")).leaveWasmUnoptimised();
      const handler = await load();
      status = await handler(app, command.opts() as never, ...(command.processedArgs as never));
    });
  };
  const program = new Command("hostwright")
    .description("Keeps servers, and the Kubernetes Nodes on them, as a Git repository describes them.")
    .version(manifest.version)
    .exitOverride()
    .showHelpAfterError("Add --help for the usage and an example.")
    .configureOutput({ writeOut: (text) => stdout.write(text), writeErr: (text) => stderr.write(text) });
  withExamples(program, "hostwright demo");
  defineConvergeCommands(program, bind);
  defineSetupCommands(program, bind);
  defineInspectCommands(program, bind);
  defineRequestCommands(program, bind);
  defineDemoCommands(program, bind);

  try {
    await program.parseAsync(args, { from: "user" });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    stderr.write(errorText(error, env));
    return 1;
  }
}

export async function runProgram(args: readonly string[], app: App): Promise<number> {
  const { terminal, wasCutShort } = guardTerminal(app.terminal);
  const status = await runCommand(args, { ...app, terminal });
  return (await wasCutShort()) ? 1 : status;
}
