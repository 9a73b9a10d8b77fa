import { Option } from "commander";
import type { Define } from "./define.ts";
import { withExamples, withStateFlags } from "./flags.ts";

function outputOption(usual: string, ...others: string[]): Option {
  return new Option("-o, --output <format>", "how to print it").choices([usual, ...others]).default(usual);
}

export const defineInspectCommands: Define = (program, bind) => {
  program.commandsGroup("Look, and change nothing:");

  const status = program
    .command("status")
    .description("show the fleet as it is stored, with what needs a person first")
    .argument("[names...]", "only these objects")
    .addOption(
      new Option("-k, --kind <kind>", "what to list")
        .choices(["hosts", "pools", "providers", "clusters", "all"])
        .default("hosts"),
    )
    .option("-l, --selector <selector>", "a label selector, as in kubectl")
    .addOption(outputOption("table", "wide", "json", "yaml"))
    .option("-w, --watch", "go on, and print each change");
  withExamples(
    withStateFlags(status),
    "hostwright status -l 'rack in (r1,r2)' -o wide",
    "hostwright status --kind pools -o json",
  );
  bind(status, async () => (await import("../commands/status/status.ts")).status);
};
