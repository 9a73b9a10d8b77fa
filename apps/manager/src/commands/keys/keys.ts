import { join } from "node:path";
import { namePattern, type Secret } from "@hostwright/core";
import { makeKeys, newKeysMark, readKeys } from "@hostwright/kubeadm";
import type { App, Handler } from "../../cli/app.ts";
import type { StateFlags } from "../../cli/flags.ts";
import { printable } from "../../cli/style.ts";
import { connectOwnCluster, fileSecrets } from "../../runtime/state.ts";
import { type SecretPlace, secretsInCluster, secretsInFolder } from "../move/secrets.ts";
import { takenKeys } from "./taken.ts";

interface KeysFlags extends StateFlags {
  readonly from?: string;
}

/** Where a manager with these flags reads its secrets. The store is not opened, so one may be running. */
async function openPlace(app: App, flags: StateFlags): Promise<SecretPlace & { close(): void }> {
  if (flags.secrets !== undefined || !flags.kubernetes) {
    const secrets = await fileSecrets(flags);
    return { ...secretsInFolder(flags.secrets ?? join(flags.state, "secrets"), secrets), close: () => secrets.close() };
  }
  const { openKubernetesSecrets } = await import("@hostwright/kubernetes");
  const api = await connectOwnCluster(app, flags);
  const secrets = await openKubernetesSecrets(api).catch((error: unknown) => {
    api.close();
    throw error;
  });
  const close = (): void => {
    secrets.close();
    api.close();
  };
  return { ...secretsInCluster(api, secrets), close };
}

async function contentOf(from: string | undefined): Promise<Secret> {
  if (from === undefined) return { ...(await makeKeys(Date.now())), ...newKeysMark };
  const read = readKeys(await takenKeys(from));
  if (read.ok) return read.value;
  throw new Error(`these keys cannot be used: ${read.fault.message}.`);
}

/** @param dir The folder of all secrets. */
export async function writeNewKeys(dir: string, name: string): Promise<void> {
  const secrets = await fileSecrets({ secrets: dir, state: dir });
  await secretsInFolder(dir, secrets)
    .create(name, await contentOf(undefined))
    .finally(() => secrets.close());
}

export const keys: Handler<KeysFlags, [string]> = async (app, flags, name) => {
  if (!new RegExp(namePattern).test(name) || name.length > 253)
    throw new Error(`"${name}" cannot name a secret. Use lower-case letters, digits, '-' and '.'.`);
  const place = await openPlace(app, flags);
  try {
    const where = place.secrets.locate(name);
    if (place.secrets.get(name))
      throw new Error(`${where} exists, and is kept as it is. A cluster cannot be reached without its keys.`);
    await place.create(name, await contentOf(flags.from));
    const lines = [
      `Wrote ${flags.from === undefined ? "a new cluster's" : "the running cluster's"} keys to ${where}.`,
      "Keep a copy in a safe place: whoever has them owns the cluster, and nobody can make them again.",
    ];
    app.terminal.stdout.write(`${lines.map(printable).join("\n")}\n`);
    return 0;
  } finally {
    place.close();
  }
};
