import { type Command, Option } from "commander";
import type { Define } from "./define.ts";
import {
  type Address,
  addressFlag,
  durationFlag,
  sourceHelp,
  withExamples,
  withRecordFlags,
  withSourceFlags,
  withStateFlags,
} from "./flags.ts";

function withServeFlags(command: Command): Command {
  return command
    .optionsGroup("Serving:")
    .option(
      "--metrics-address <address>",
      "where /healthz, /readyz and /metrics are served (default: 127.0.0.1:9464)",
      addressFlag,
    )
    .option(
      "--web-address <address>",
      "where the read-only web page is served, or `off` (default: 127.0.0.1:9465)",
      (value): Address | "off" => (value === "off" ? value : addressFlag(value)),
    )
    .option("--webhook-secret <name>", "a secret with the key `secret`; it turns the push webhook on")
    .option("--webhook-address <address>", "where the push webhook is served (default: 127.0.0.1:9466)", addressFlag)
    .option(
      "--autoscaler-secret <name>",
      "a secret with the keys `tls.crt`, `tls.key` and `ca.crt`; it turns cluster-autoscaler's externalgrpc on",
    )
    .option(
      "--autoscaler-address <address>",
      "where cluster-autoscaler is served (default: 127.0.0.1:9467)",
      addressFlag,
    )
    .optionsGroup("Options:");
}

async function asManager<Module>(load: () => Promise<Module>): Promise<Module> {
  (await import("../runtime/v8.ts")).keepHeapSmall();
  return load();
}

export const defineConvergeCommands: Define = (program, bind) => {
  program.commandsGroup("Make the fleet match the inventory:");

  const validate = program
    .command("validate")
    .description("check an inventory, offline")
    .argument("<source>", sourceHelp);
  withSourceFlags(validate).option("--secrets <dir>", "secrets as files, for the flags that name one");
  withExamples(validate, "hostwright validate ./inventory", "hostwright validate . --path overlays/prod");
  bind(validate, async () => (await import("../commands/validate.ts")).validate);

  const overlays = program
    .command("overlays")
    .description("list the Kustomize overlays in a folder, or `.` if it is one inventory")
    .argument("<folder>");
  withExamples(overlays, "hostwright overlays . | xargs -n 1 hostwright validate . --path");
  bind(overlays, async () => (await import("../commands/overlays.ts")).printOverlays);

  const sync = program
    .command("sync")
    .summary("converge once")
    .description(
      "Converge once. Exits 0 when converged, 1 on a bad inventory, flag or store, and 2 when something is left.",
    )
    .argument("<source>", sourceHelp)
    .option("--timeout <duration>", "how long to wait for the fleet", durationFlag, "90s")
    .option("--approve <digest>", "approve the holds that an earlier sync listed with this digest, and no others");
  withExamples(
    withStateFlags(withRecordFlags(withSourceFlags(sync))),
    "hostwright sync ./inventory --secrets ./secrets --timeout 30m",
  );
  bind(sync, async () => (await asManager(() => import("../commands/sync.ts"))).sync);

  const run = program
    .command("run")
    .summary("run the manager until a signal")
    .description("Run the manager until a signal. Without a source it follows the custom resources.")
    .argument("[source]", "a folder or a Git URL")
    .option(
      "--interval <duration>",
      "how often the source is polled (default: 30s for Git, 2s for a folder)",
      durationFlag,
    )
    .addOption(
      new Option("--log-level <level>", "the least level logged")
        .choices(["debug", "info", "warn", "error"])
        .default("info"),
    );
  withStateFlags(withServeFlags(withRecordFlags(withSourceFlags(run))));
  withExamples(
    run,
    "hostwright run https://git.example.com/fleet.git --ref main --secrets ./secrets",
    "hostwright run --kubernetes",
  );
  bind(run, async () => (await asManager(() => import("../commands/run.ts"))).run);

  const crds = program.command("crds").description("print the CustomResourceDefinitions");
  withExamples(crds, "hostwright crds | kubectl apply --server-side -f -");
  bind(crds, async () => (await import("../commands/crds.ts")).printCrds);
};
