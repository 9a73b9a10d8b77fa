import { type Command, InvalidArgumentError, Option } from "commander";

export interface StateFlags {
  readonly state: string;
  readonly secrets?: string;
  readonly kubernetes?: boolean;
  readonly context?: string;
  readonly namespace?: string;
}

export interface SourceFlags {
  readonly ref?: string;
  readonly path?: string;
  readonly gitSecret?: string;
  readonly signersSecret?: string;
  readonly ageSecret?: string;
}

export interface RecordFlags {
  readonly keepHistory?: string;
  readonly notifySecret?: string;
}

export const sourceHelp = "a folder, a file, a Git URL, or - for standard input";

/** Where each of the two stores is. */
export function withStoreFlags(command: Command): Command {
  return command
    .optionsGroup("State:")
    .addOption(
      new Option("--state <dir>", "the embedded store's folder").default(".hostwright").env("HOSTWRIGHT_STATE"),
    )
    .addOption(
      new Option("--secrets <dir>", "secrets as files, <dir>/<name>/<key> (default: <state>/secrets)").env(
        "HOSTWRIGHT_SECRETS",
      ),
    )
    .option("--context <name>", "the kubeconfig's context")
    .option("-n, --namespace <name>", "the namespace (default: the context's)")
    .optionsGroup("Options:");
}

/** Passing over these flags would act on the embedded store, where the cluster's was meant. */
function refuseStrayClusterFlags(command: Command): void {
  const flags = command.opts<StateFlags>();
  const stray = (["context", "namespace"] as const).find((name) => flags[name] !== undefined);
  if (stray && !flags.kubernetes) command.error(`error: --${stray} needs --kubernetes`);
}

export function withStateFlags(command: Command): Command {
  command.optionsGroup("State:").option("--kubernetes", "keep state and secrets in the cluster that KUBECONFIG names");
  return withStoreFlags(command).hook("preAction", refuseStrayClusterFlags);
}

export function withSourceFlags(command: Command): Command {
  return command
    .optionsGroup("Source:")
    .option("--ref <ref>", "a branch, tag or commit (default: the remote's default branch)")
    .option("--path <path>", "the inventory's folder inside SOURCE, such as a Kustomize overlay")
    .option("--git-secret <name>", "a secret with `token` or `sshPrivateKey` for the Git server")
    .option(
      "--signers-secret <name>",
      "a secret with `allowed_signers` or `*.asc` keys; the commit must be signed by one",
    )
    .option("--age-secret <name>", "a secret whose `key` decrypts the Secrets that SOPS encrypted in the inventory")
    .optionsGroup("Options:");
}

export function withRecordFlags(command: Command): Command {
  return command
    .optionsGroup("History and notifications:")
    .option("--keep-history <duration>", "how long the history is kept (default: 90d)", durationFlag)
    .option("--notify-secret <name>", "a secret with a webhook's `url`, and its `format`: json (default) or slack")
    .optionsGroup("Options:");
}

/** It stays text: commands turn it into milliseconds, so that the help needs nothing loaded. */
export function durationFlag(value: string): string {
  if (!/^(\d+(ms|s|m|h|d))+$/.test(value)) throw new InvalidArgumentError("Give a duration such as 90s, 1h30m or 7d.");
  return value;
}

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** `host:port`, `[ipv6]:port`, or a port alone, which means loopback. */
export function addressFlag(value: string): Address {
  const [, host, port] = /^(?:\[?(.+?)\]?:)?(\d{1,5})$/.exec(value) ?? [];
  if (port === undefined || Number(port) > 65535)
    throw new InvalidArgumentError("Give a port, or an address such as 0.0.0.0:9464.");
  return { host: host ?? "127.0.0.1", port: Number(port) };
}

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText("after", `\nExample:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}
