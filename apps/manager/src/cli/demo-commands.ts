import { Option } from "commander";
import { scenarioNames } from "../demo/flags.ts";
import type { Define } from "./define.ts";
import { addressFlag, withExamples } from "./flags.ts";

export const defineDemoCommands: Define = (program, bind) => {
  program.commandsGroup("Try it:");

  const demo = program
    .command("demo")
    .summary("play five well-known faults against simulated hardware")
    .description(
      "Play five well-known faults through the real engine and providers, against simulated hardware. " +
        "It needs no account and no network. Exits 1 if an outcome is not the promised one.",
    )
    .argument("[source]", "first converge this inventory: a folder, a file, or - for standard input")
    .option("--path <path>", "the inventory's folder inside the source, such as a Kustomize overlay")
    .addOption(new Option("--scenario <name>", "play only this one").choices(scenarioNames))
    .option("--serve", "then keep a simulated fleet running behind the web page, until a signal")
    .addOption(
      new Option("--web-address <address>", "where --serve listens (default: 127.0.0.1:9465)")
        .argParser(addressFlag)
        .implies({ serve: true }),
    );
  withExamples(
    demo,
    "hostwright demo",
    "hostwright demo --serve",
    "hostwright demo ./inventory --scenario blind-lookup",
  );
  bind(demo, async () => (await import("../demo/demo.ts")).demo);
};
