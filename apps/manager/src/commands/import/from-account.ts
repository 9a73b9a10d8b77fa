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
import { listAccount, readAccount } from "./account.ts";
import { adopteesOf, noteNewNames, poolsOf, type Setting, unmanaged, withStandIns } from "./adoption.ts";
import { fromManifests } from "./from-manifests.ts";
import { emptyHarvest, type Harvest, keepValid, problemsIn } from "./harvest.ts";
import { poolOf } from "./pool.ts";

export interface AccountFlags extends SourceFlags {
  readonly provider?: string;
  readonly from?: string;
  readonly pool?: string;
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
  const described = await readAccount(setting, all, (listed) => unmanaged(listed, flags.match ?? [], setting, harvest));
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
  if (flags.pool === undefined) return { ...harvest, resources: adoptees.map(({ host }) => host) };

  const resources = poolOf(flags.pool, adoptees, setting, harvest);
  const [problem] = (await problemsIn(setting.around.providers, [setting.hostProvider, ...resources])).values();
  if (problem) throw new Error(`a pool of these servers would not be valid: ${problem}. Import them without --pool.`);
  return { ...harvest, resources };
}
