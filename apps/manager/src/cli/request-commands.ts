import { type Command, Option } from "commander";
import type { Define } from "./define.ts";
import { durationFlag, withExamples, withStateFlags } from "./flags.ts";

function asRequest(command: Command, ...examples: string[]): Command {
  command.option("--wait <duration>", "how long to wait for a running manager to take the request", durationFlag, "2s");
  return withExamples(withStateFlags(command), ...examples);
}

function withConfirmation(command: Command): Command {
  return command
    .option("-y, --yes", "do not ask")
    .option("--digest <digest>", "do not ask, provided that the list is still the one that showed this digest");
}

function asRoll(command: Command): Command {
  return command
    .argument("[name]", "a Host, or pool/NAME for all of a pool's members")
    .option("-l, --selector <selector>", "the named hosts with these labels, one at a time")
    .option("--cancel", "take the request back, as far as nothing has been sent to a provider");
}

export const defineRequestCommands: Define = (program, bind) => {
  program.commandsGroup("Ask for something, without a commit:");
  const requests = (): Promise<typeof import("../commands/requests/host-requests.ts")> =>
    import("../commands/requests/host-requests.ts");

  const approve = program
    .command("approve")
    .description("show what is held for a person, and release exactly that")
    .argument("[names...]", "only the holds of these Hosts, HostProviders or objects such as loadbalancer/NAME")
    .option("--provider <name>", "only the holds at this HostProvider");
  asRequest(withConfirmation(approve), "hostwright approve", "hostwright approve --provider cloud --yes");
  bind(approve, async () => (await import("../commands/requests/approve.ts")).approve);

  const retry = program
    .command("retry")
    .description("skip a back-off, or manage a forgotten host again")
    .argument("<name>", "a Host, or an object such as network/NAME");
  bind(
    asRequest(retry, "hostwright retry web-1", "hostwright retry firewall/nodes"),
    async () => (await requests()).retry,
  );

  const forget = program
    .command("forget")
    .description("let go of a stuck host, or cancel a held delete; nothing is deleted at the provider")
    .argument("<name>", "a Host, or something that is being removed, such as pool/NAME or loadbalancer/NAME")
    .option("--unmark", "remove Hostwright's mark from the server too");
  asRequest(forget, "hostwright forget web-1", "hostwright forget pool/workers");
  bind(forget, async () => (await requests()).forget);

  const maintain = program
    .command("maintain")
    .description("drain a host, and keep repair and pools away from it")
    .argument("<host>")
    .addOption(new Option("--off", "power it off too").conflicts("end"))
    .option("--end", "put it back into service, lift a quarantine and read the hardware again");
  asRequest(maintain, "hostwright maintain metal-3 --off", "hostwright maintain metal-3 --end");
  bind(maintain, async () => (await requests()).maintain);

  const rolls = (): Promise<typeof import("../commands/requests/roll-requests.ts")> =>
    import("../commands/requests/roll-requests.ts");

  const reboot = program.command("reboot").description("drain and reboot a host, or many in turn");
  asRequest(
    asRoll(reboot),
    "hostwright reboot web-1",
    "hostwright reboot pool/workers",
    "hostwright reboot -l rack=r1",
    "hostwright reboot pool/workers --cancel",
  );
  bind(reboot, async () => (await rolls()).reboot);

  const replace = program
    .command("replace")
    .description("drain a host, destroy what is on its server, and install it anew; or many in turn");
  asRequest(withConfirmation(asRoll(replace)), "hostwright replace web-1", "hostwright replace pool/workers");
  bind(replace, async () => (await rolls()).replace);
};
