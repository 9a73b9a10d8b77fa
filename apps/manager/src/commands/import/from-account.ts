import {
  fleetOf,
  type HostProvider,
  isHostname,
  longestPoolName,
  type Providers,
  type Resource,
  type Secrets,
  type Server,
} from "@hostwright/core";
import type { App } from "../../cli/app.ts";
import type { SourceFlags } from "../../cli/flags.ts";
import { loadOnce, problemsOf, secretsWith } from "../../runtime/source.ts";
import { describeAll, listAccount, withSession } from "./account.ts";
import { adopteesOf, noteNewNames, poolsOf, type Setting, unmanaged, withStandIns } from "./adoption.ts";
import { fromManifests } from "./from-manifests.ts";
import { emptyHarvest, type Harvest, keepValid, problemsIn } from "./harvest.ts";
import { importObjects, type ObjectImport, withTargets } from "./objects.ts";
import { poolOf } from "./pool.ts";

export interface AccountFlags extends SourceFlags {
  readonly provider?: string;
  readonly from?: string;
  readonly pool?: string;
  readonly serversOnly?: boolean;
  readonly match?: readonly string[];
}

function settingOf(inventory: readonly Resource[], providers: Providers, name: string | undefined): Setting {
  const hostProviders = new Map<string, HostProvider>();
  for (const resource of inventory)
    if (resource.kind === "HostProvider") hostProviders.set(resource.metadata.name, resource);
  const [sole] = hostProviders.size === 1 ? hostProviders.keys() : [];
  const hostProvider = hostProviders.get(name ?? sole ?? "");
  const provider = providers.get(hostProvider?.spec.type ?? "");
  if (hostProvider && provider)
    return { provider, hostProvider, inventory, around: fleetOf([...hostProviders.values()], providers) };
  if (hostProviders.size === 0) throw new Error("the inventory has no HostProvider. `hostwright init` writes one.");
  const cause =
    name === undefined ? "the inventory has several HostProviders" : `there is no HostProvider named "${name}"`;
  throw new Error(`${cause}. Give --provider one of: ${[...hostProviders.keys()].join(", ")}.`);
}

function checkPoolName(name: string, setting: Setting): void {
  if (!isHostname(name) || name.length > longestPoolName) {
    throw new Error(
      `"${name}" cannot name a pool. Use up to ${longestPoolName} lower-case letters, digits, '-' and '.'.`,
    );
  }
  if (poolsOf(setting).some(({ metadata, spec }) => metadata.name === name || spec.previousName === name)) {
    throw new Error(`the inventory has a pool named ${name} already. Give --pool a new name.`);
  }
}

export async function fromAccount(app: App, flags: AccountFlags, location: string, secrets: Secrets): Promise<Harvest> {
  const inventory = await loadOnce(app, flags, location, secrets);
  if (inventory.kind !== "loaded")
    throw new Error(["the inventory cannot be used:", ...problemsOf(inventory)].join("\n"));
  const setting = settingOf(inventory.resources, await app.providers(), flags.provider);
  const all = await secretsWith(app, flags, inventory, secrets);
  if (flags.from !== undefined) {
    const { hostProvider, around } = setting;
    const list = (): Promise<readonly Server[]> => listAccount(setting, all);
    return fromManifests(around.providers, flags.from, hostProvider.metadata.name, { hostProvider, list });
  }
  if (flags.pool !== undefined) checkPoolName(flags.pool, setting);

  const harvest = emptyHarvest();
  const { match = [], serversOnly } = flags;
  const { described, objects } = await withSession(setting, all, async (session, listing): Promise<ObjectImport> => {
    const servers = await describeAll(session, unmanaged(listing, match, setting, harvest));
    if (serversOnly) return { described: servers, objects: [] };
    return importObjects(session, servers, { setting, harvest, onlyTheirs: match.length > 0 });
  });
  const adoptees = await keepValid(
    adopteesOf(
      described.map((one) => withStandIns(one, setting.provider, harvest)),
      setting,
      harvest,
    ),
    setting.around,
    harvest,
  );
  noteNewNames(adoptees, harvest);
  const hosts =
    flags.pool === undefined ? adoptees.map(({ host }) => host) : poolOf(flags.pool, adoptees, setting, harvest);
  const problemIn = async (resources: readonly Resource[]): Promise<string | undefined> =>
    [...(await problemsIn(setting.around.providers, [setting.hostProvider, ...resources])).values()][0];
  const ofPool = flags.pool !== undefined && (await problemIn(hosts));
  if (ofPool) throw new Error(`a pool of these servers would not be valid: ${ofPool}. Import them without --pool.`);

  const resources = [...objects.map((object) => withTargets(object, adoptees, flags.pool, harvest)), ...hosts];
  const ofAll = objects.length > 0 && (await problemIn(resources));
  if (ofAll) throw new Error(`with their networks these servers would not be valid: ${ofAll}. Add --servers-only.`);
  return { ...harvest, resources };
}
