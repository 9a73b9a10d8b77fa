import type { NodeSettings } from "../contract/cluster.ts";
import type { Change } from "../contract/provider.ts";
import { canonical, sameData } from "../digest.ts";
import type { NodeSpec } from "../schema/host.ts";
import { presentMark } from "./acting.ts";
import { secretDataDigest } from "./boot-data.ts";
import { type Difference, differences, installDrift, saltOf } from "./fingerprint.ts";
import type { ServerTurn, Turn } from "./turn.ts";
import { adopteeOf } from "./wanted.ts";

/** How a server that stays differs from its Host. */
export interface Chores {
  readonly mark: readonly Difference[];
  /** What the provider's `update` is to do. */
  readonly changes: readonly Change[];
  readonly power?: boolean;
  readonly node: readonly Difference[];
  /** What would take a new install, or a reboot that the host does not allow. */
  readonly outdated: readonly Difference[];
  /** What is only ever reported. */
  readonly drift: readonly Difference[];
}

/** A pool rolls its members itself, within its own limits. */
export function allowsReplacement({ wanted }: Turn): boolean {
  return wanted.spec.updatePolicy === "Replace" && wanted.pool === undefined;
}

export function wantedPower({ wanted: { state, spec }, record }: Turn): boolean | undefined {
  if (record.maintenance) return record.maintenance === "off" ? false : undefined;
  if (state === "Provisioned") return spec.powered ?? true;
  return state === "Available" ? (spec.powered ?? false) : spec.powered;
}

export function nodeSettings({ labels = {}, annotations = {}, taints = [] }: NodeSpec): NodeSettings {
  return { labels, annotations, taints };
}

function inPlace(found: Omit<Difference, "effect">[], prefix: string): Difference[] {
  return found.map((difference) => ({ ...difference, field: prefix + difference.field, effect: "inPlace" }));
}

function nodeChores({ wanted, node, found }: ServerTurn): Difference[] {
  if (!wanted.spec.node || node.kind !== "present" || wanted.state !== "Provisioned") return [];
  const comparable = ({ taints, ...rest }: NodeSettings): Record<string, unknown> => ({
    ...rest,
    taints: taints.map(({ key, value, effect }) => `${key}=${value ?? ""}:${effect}`).sort(),
  });
  const { managed, providerID } = node.node;
  const from = { ...comparable(managed), providerID };
  const to = { ...comparable(nodeSettings(wanted.spec.node)), providerID: providerID || found.server.providerID };
  return inPlace(differences(from, to), "node.");
}

function markChores(turn: ServerTurn): Difference[] {
  const { mark } = turn.found;
  const { host, pool, hash } = presentMark(turn);
  // A mark that is only a name has no room for the hash, so its lack is nothing to mend.
  const keepsHash = mark?.token !== undefined && hash !== undefined;
  const from = { host: mark?.host, pool: mark?.pool, hash: keepsHash ? mark.hash : undefined };
  const to = { host, pool, hash: keepsHash ? hash : undefined };
  return sameData(from, to) || (!mark && !turn.found.server.mark && !isAdoptee(turn))
    ? []
    : inPlace(differences(from, to), "mark.");
}

function isAdoptee({ wanted, found }: ServerTurn): boolean {
  return adopteeOf(wanted) === found.server.id;
}

function secretDrift({ wanted, supplies, record: { installed } }: Turn): Difference[] {
  if (!installed?.secretData) return [];
  const now = secretDataDigest(wanted, supplies, saltOf(installed.hash));
  return now === undefined || now === installed.secretData
    ? []
    : [{ field: "the content of a boot data secret", effect: "drift" }];
}

export function choresOf(turn: ServerTurn): Chores {
  const { wanted, found, record, secretsDigest, supplies } = turn;
  const { server } = found;
  const comparable = server.state === "settled" && !supplies.secretProblem;
  const seen = comparable
    ? wanted.provider.diff({ host: wanted.subject, server, memory: record.memory, secretsDigest })
    : [];
  // A member that is told to leave is still compared, so that its pool can tell whether to call it back.
  const provisioned = wanted.state === "Provisioned" || (record.retire !== undefined && !wanted.poolRemoved);
  const mayReboot = allowsReplacement(turn);
  const power = wantedPower(turn);
  const installDifferences = provisioned ? installDrift(wanted, record.installed) : [];
  return {
    mark: markChores(turn),
    changes: seen.filter(({ effect }) => effect === "inPlace" || (effect === "reboot" && mayReboot)),
    power: server.power === "unknown" || power === (server.power === "on") ? undefined : power,
    node: nodeChores(turn),
    outdated: [...installDifferences, ...seen.filter(({ effect }) => effect === "reboot" && !mayReboot)],
    // A changed field explains a changed image or secret, so those are reported only when they stand alone.
    drift:
      provisioned && installDifferences.length === 0
        ? [...seen.filter(({ effect }) => effect === "drift"), ...secretDrift(turn)]
        : [],
  };
}

export function listChores({ mark, changes, power, node }: Chores, reboot: boolean): Difference[] {
  return [
    ...mark,
    ...changes,
    ...(power === undefined ? [] : [{ field: "powered", from: !power, to: power, effect: "inPlace" } as const]),
    ...(reboot ? [{ field: "reboot", effect: "reboot" } as const] : []),
    ...node,
  ];
}

/** Names a round of `update`, so that one which changed something is not taken for one that had no effect. */
export function updateKey(changes: readonly Change[], power: string): string {
  return `update ${power} ${canonical(changes.map(({ field, from, to }) => [field, from, to])).slice(0, 300)}`;
}
