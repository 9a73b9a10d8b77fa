import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { type Fleet, fleetOf, inventoryLease } from "@hostwright/core";
import { openKubernetesSecrets, openKubernetesStore } from "@hostwright/kubernetes";
import { lockManager } from "@hostwright/store-sqlite";
import type { App, Handler } from "../../cli/app.ts";
import type { StateFlags } from "../../cli/flags.ts";
import { plural, printable } from "../../cli/style.ts";
import { connectOwnCluster, fileSecrets } from "../../runtime/state.ts";
import { toEmbedded, toKubernetes } from "./directions.ts";
import { Fence } from "./fence.ts";
import { secretsInCluster, secretsInFolder, tendSecrets } from "./secrets.ts";

interface MoveFlags extends StateFlags {
  readonly to: "kubernetes" | "embedded";
  readonly copySecrets?: boolean;
}

interface Closable {
  close(): unknown;
}

function clusterWarnings({ clusters }: Fleet): string[] {
  return [...clusters.values()]
    .filter(({ spec }) => !spec.secretRef && !spec.kubeadm)
    .map(
      ({ metadata }) =>
        `HostCluster ${metadata.name} has no secretRef, so it means whichever cluster the new manager runs in or is pointed at.`,
    );
}

async function moveWith(app: App, flags: MoveFlags, opened: Closable[]): Promise<string[]> {
  const keep = <T extends Closable>(item: T): T => {
    opened.unshift(item);
    return item;
  };
  const intoCluster = flags.to === "kubernetes";
  const dir = resolve(flags.state);
  if (intoCluster && !existsSync(dir))
    throw new Error(`there is no embedded store in ${dir}. Name its folder with --state.`);
  const api = keep(await connectOwnCluster(app, flags));
  const lock = keep(await lockManager(dir));
  lock.want([inventoryLease]);
  if (!lock.holds(inventoryLease)) throw new Error(`a manager is working on ${flags.state}. Stop it first.`);

  const providers = await app.providers();
  const embedded = { name: `the embedded store ${hostname()}:${dir}`, dir };
  const cluster = {
    name: `namespace ${api.namespace} at ${api.server}`,
    store: keep(openKubernetesStore(api)),
    fence: keep(await Fence.open(api)),
  };
  const inCluster = secretsInCluster(api, keep(await openKubernetesSecrets(api)));
  const inFolder = secretsInFolder(flags.secrets ?? join(flags.state, "secrets"), keep(await fileSecrets(flags)));
  const [{ secrets }, newSecrets] = intoCluster ? [inFolder, inCluster] : [inCluster, inFolder];

  const { count, resources } = await (intoCluster ? toKubernetes : toEmbedded)({
    providers,
    secrets,
    cluster,
    embedded,
  });
  const [from, to] = intoCluster ? [embedded.name, cluster.name] : [cluster.name, embedded.name];
  const news = count === undefined ? `The state is in ${to} already.` : `Moved ${plural(count, "object")} to ${to}.`;
  app.terminal.stdout.write(`${printable(`${news} No manager acts on ${from} any more.`)}\n`);
  const fleet = fleetOf(resources, providers);
  return [...(await tendSecrets(fleet, secrets, newSecrets, flags.copySecrets === true)), ...clusterWarnings(fleet)];
}

export const moveState: Handler<MoveFlags> = async (app, flags) => {
  const opened: Closable[] = [];
  try {
    for (const line of await moveWith(app, flags, opened)) app.terminal.stdout.write(`${printable(line)}\n`);
    return 0;
  } finally {
    for (const item of opened) await item.close();
  }
};
