import { Option } from "commander";
import type { Define } from "./define.ts";
import { durationFlag, sourceHelp, withExamples, withSourceFlags, withStateFlags } from "./flags.ts";

function outputOption(usual: string, ...others: string[]): Option {
  return new Option("-o, --output <format>", "how to print it").choices([usual, ...others]).default(usual);
}

export const defineInspectCommands: Define = (program, bind) => {
  program.commandsGroup("Look, and change nothing:");

  const plan = program
    .command("plan")
    .summary("show what sync would do")
    .description("Show what sync would do, and write nothing. Exits 0, or 1 on an error.")
    .argument("<source>", sourceHelp)
    .addOption(outputOption("text", "json", "markdown"))
    .option(
      "--base <ref>",
      "the revision before: a Git ref, a folder or a file; without credentials the two are compared offline",
    )
    .option("--offline", "compare with --base even where there are credentials")
    .option("--detailed-exitcode", "exit 0 with no changes, 1 on an error, and 2 with changes")
    .option("--timeout <duration>", "how long to wait for the providers", durationFlag, "5m");
  withExamples(
    withStateFlags(withSourceFlags(plan)),
    "hostwright plan ./inventory --secrets ./secrets",
    "hostwright plan ./inventory --base origin/main -o markdown",
  );
  bind(plan, async () => (await import("../commands/plan/plan.ts")).plan);

  const status = program
    .command("status")
    .description("show the fleet as it is stored, with what needs a person first")
    .argument("[names...]", "only these objects, each NAME or KIND/NAME")
    .addOption(
      new Option("-k, --kind <kind>", "what to list")
        .choices([
          "hosts",
          "pools",
          "providers",
          "clusters",
          "networks",
          "firewalls",
          "loadbalancers",
          "placementgroups",
          "addresspools",
          "all",
        ])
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

  const explain = program
    .command("explain")
    .description("say why something is as it is, and what a person can do")
    .argument("<name>", "a Host, or an object such as loadbalancer/NAME or addresspool/NAME")
    .option("--offline", "use the stored status alone, and do not ask the provider")
    .option("--timeout <duration>", "how long to wait for the provider", durationFlag, "20s");
  withExamples(
    withStateFlags(explain),
    "hostwright explain web-1",
    "hostwright explain loadbalancer/api",
    "hostwright explain cluster/main",
  );
  bind(explain, async () => (await import("../commands/explain/explain.ts")).explain);

  const history = program
    .command("history")
    .description("show what was made, destroyed, held and approved, and by whom")
    .argument("[name]", "only this object, or this server id")
    .option("--since <duration>", "only this far back, such as 7d", durationFlag)
    .option("--destroyed", "only what was destroyed")
    .addOption(outputOption("table", "json"));
  withExamples(
    withStateFlags(history),
    "hostwright history --destroyed --since 7d",
    "hostwright history web-1 -o json",
  );
  bind(history, async () => (await import("../commands/history.ts")).history);
};
