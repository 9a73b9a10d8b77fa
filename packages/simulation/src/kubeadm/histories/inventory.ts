import type { HostPoolSpec, HostSpec, Role } from "@hostwright/core";
import type { Account, World } from "../../world.ts";
import { installingUserData } from "../boot-script.ts";
import type { Setting } from "./setting.ts";

/** A Host or a pool. Its name follows from how often it has been renamed. */
export interface Entry {
  readonly stem: string;
  readonly renames?: number;
  readonly paused?: boolean;
}

/** One revision of a cluster's inventory, in short. */
export interface Wishes {
  readonly version: string;
  /** Stands for the members' configuration. */
  readonly verbosity: number;
  readonly image: "first" | "second";
  readonly pool?: Entry & { readonly replicas: number };
  readonly named: readonly Entry[];
  readonly workers: number;
  /** How many machines each physical pool has to choose from. */
  readonly machines: Readonly<Record<string, number>>;
}

export const firstVersion = "v1.33.4";
export const manifestSecret = "the cloud controller's token";

const poolOptions: Readonly<Record<Setting["pool"], Partial<HostPoolSpec>>> = {
  default: {},
  repair: { repair: { after: "5m" } },
  "no surge": { maxSurge: 0, repair: { after: "5m" } },
  reuse: { reuseHosts: true },
  window: { windows: [{ schedule: "0 * * * *", duration: "20m" }] },
};

function numbered(stem: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${stem}-${index + 1}`);
}

function nameOf({ stem, renames = 0 }: Entry): string {
  return renames > 0 ? `${stem}-r${renames}` : stem;
}

/** The same wishes, for a control plane of this size. */
export function withMembers(wishes: Wishes, { layout }: Setting, members: number): Wishes {
  const count = { pool: 0, named: members, both: Math.min(2, members - 1) }[layout];
  const named = numbered("member", count).map((stem) => wishes.named.find((it) => it.stem === stem) ?? { stem });
  const pool = layout === "named" ? undefined : { stem: "cp", ...wishes.pool, replicas: members - count };
  return { ...wishes, named, pool };
}

/** With no members, the HostCluster and the workers go too. */
export function isRemoved({ pool, named }: Wishes): boolean {
  return !pool && named.length === 0;
}

export function firstWishes(setting: Setting): Wishes {
  const machines = { cp: setting.members + 1, workers: 2 };
  const workers = setting.workers === "none" ? 0 : 1;
  const empty = { version: firstVersion, verbosity: 0, image: "first", named: [], workers, machines } as const;
  return withMembers(empty, setting, setting.members);
}

export function clusterSpec({ version, verbosity }: Wishes): object {
  const clusterConfiguration = { apiServer: { extraArgs: [{ name: "v", value: `${verbosity}` }] } };
  const manifests = [{ secretRef: { name: "manifest" } }];
  const kubeadm = { version, keysSecretRef: { name: "keys" }, clusterConfiguration, manifests };
  // The members' turn alone has to keep named members apart.
  return { endpoint: { address: "10.0.0.10:6443" }, maxUnavailable: 5, kubeadm };
}

function asNode(role: Role): Partial<HostSpec> {
  return { node: { cluster: "main", join: "kubeadm", role }, userData: { inline: installingUserData } };
}

function racksOf({ layout, workers }: Setting): string[] {
  return [layout !== "named" && "cp", workers === "pool" && "workers"].filter((it) => it !== false);
}

function identity(entry: Entry): object {
  const { renames = 0, paused } = entry;
  return { paused, previousName: renames > 0 ? nameOf({ ...entry, renames: renames - 1 }) : undefined };
}

/** Writes the Hosts, the pools and the HostCluster anew. */
export function writeInventory(world: World, setting: Setting, wishes: Wishes): void {
  const [first, second = first] = [...world.accounts.values()] as [Account, Account?];
  const isPhysical = ({ provider }: Account): boolean => provider.kind === "physical";
  const writeHost = (account: Account, entry: Entry, spec: object, image: Wishes["image"], pool?: string): void => {
    const own = { provider: account.name, deletionPolicy: "Delete", ...identity(entry), ...spec };
    const block = account.simulator.hostBlock(world.machineOf(entry.stem), image);
    const usable = isPhysical(account) && { overwriteUntil: "2030-01-01" };
    world.write("Host", nameOf(entry), { ...own, ...usable, [account.type]: block }, pool ? { pool } : undefined);
  };
  const writePool = (entry: Entry, role: Role, spec: Partial<HostPoolSpec>, image: Wishes["image"]): void => {
    const selector = isPhysical(first) && { hostSelector: { matchLabels: { pool: entry.stem } } };
    const own = { deletionPolicy: "Delete", ...identity(entry), ...selector, ...spec } as const;
    world.writePool(first, nameOf(entry), own, { image, template: asNode(role) });
  };

  for (const [key, { kind }] of world.inventory) if (kind !== "HostProvider") world.inventory.delete(key);
  const { pool, named, workers, image, machines } = wishes;
  for (const rack of isPhysical(first) ? racksOf(setting) : [])
    for (const stem of numbered(`${rack}-metal`, machines[rack] ?? 0))
      writeHost(first, { stem }, { state: "Available" }, "first", rack);
  if (isRemoved(wishes)) return;
  world.write("HostCluster", "main", clusterSpec(wishes));
  const options = setting.pool === "reuse" && !isPhysical(first) ? {} : poolOptions[setting.pool];
  if (pool) writePool(pool, "ControlPlane", { replicas: pool.replicas, ...options }, image);
  for (const entry of named) {
    const account = /[24]$/.test(entry.stem) ? second : first;
    writeHost(account, entry, { ...asNode("ControlPlane"), updatePolicy: "Replace" }, image);
  }
  if (setting.workers === "pool") writePool({ stem: "workers" }, "Worker", { replicas: workers }, "first");
  for (const stem of setting.workers === "named" ? numbered("worker", workers) : [])
    writeHost(first, { stem }, { ...asNode("Worker"), updatePolicy: "Replace" }, "first");
}
