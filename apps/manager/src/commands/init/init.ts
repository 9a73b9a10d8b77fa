import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Provider, Providers } from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import type { Handler } from "../../cli/app.ts";
import { printable } from "../../cli/style.ts";
import { usualName } from "../import/documents.ts";
import { keysName, sites } from "./cluster/inventory.ts";
import { starterFiles } from "./starter.ts";

/** Says whether it made the file. */
async function create(path: string, text: string): Promise<boolean> {
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(path, text, { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

interface InitFlags {
  readonly provider?: string;
  readonly cluster?: boolean;
}

function chosen(providers: Providers, { provider: type, cluster }: InitFlags): Provider {
  const choices = [...providers.keys()].filter((known) => !cluster || sites.has(known));
  const provider = providers.get(type ?? "");
  if (provider && choices.includes(provider.type)) return provider;
  const lack = provider ? `--cluster has no starter for "${type}".` : `there is no provider of type "${type}".`;
  throw new Error(`${type === undefined ? "which provider?" : lack} Give --provider one of: ${choices.join(", ")}.`);
}

async function makeClusterKeys(dir: string): Promise<string> {
  const path = join(dir, keysName);
  if (existsSync(path)) return `Kept ${path}, which exists`;
  const { writeNewKeys } = await import("../keys/keys.ts");
  await writeNewKeys(dir, keysName);
  return `Wrote ${path}`;
}

export const init: Handler<InitFlags, [string]> = async (app, flags, dir) => {
  const providers = await app.providers();
  const provider = chosen(providers, flags);
  const name = usualName(provider);
  const site = flags.cluster ? sites.get(provider.type)?.(name) : undefined;
  const say = (line: string): unknown => app.terminal.stdout.write(`${printable(line)}\n`);
  const secrets = join(dir, ".hostwright", "secrets");
  const secret = join(secrets, name);
  // In a clone of a running cluster's repository, new keys would only be mistaken for the real ones.
  const isNewCluster = site !== undefined && !existsSync(join(dir, "cluster.yaml"));
  try {
    await mkdir(dir, { recursive: true });
    await mkdir(secret, { recursive: true, mode: 0o700 });
    if (isNewCluster) say(await makeClusterKeys(secrets));
    for (const [file, text] of Object.entries(starterFiles(provider, providers, site))) {
      const path = join(dir, file);
      say((await create(path, text)) ? `Wrote ${path}` : `Kept ${path}, which exists`);
    }
  } catch (error) {
    throw new Error(`cannot write to ${dir}: ${messageOf(error)}. Choose a folder that you may write to.`);
  }
  const keys = provider.secretKeys.filter(({ required }) => required).map(({ key }) => key);
  say("");
  say(`Next, put the credentials in ${secret}/, a file for each key: ${keys.join(", ")}.`);
  if (site) for (const line of site.advice.split("\n")) say(line);
  say(
    site
      ? "Then, in that repository, build the cluster: hostwright sync . --timeout 1h"
      : `Then, in that repository, adopt what runs already: hostwright import . --provider ${name} >> hosts.yaml`,
  );
  return 0;
};
