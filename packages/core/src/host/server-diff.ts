import type { NodeSettings } from "../contract/cluster.ts";
import type { Change, Machine } from "../contract/provider.ts";
import { type Difference, differences, installDrift, needsAliases, saltOf } from "../diff.ts";
import { digest } from "../digest.ts";
import { clusterDrift } from "../kubeadm/installation.ts";
import type { Mark } from "../mark.ts";
import type { NodeSpec } from "../schema/host.ts";
import { secretDataDigest } from "./boot-data.ts";
import type { HostContext, ServerContext } from "./context.ts";
import { presentMark } from "./marks.ts";
import { maintenanceOf } from "./record.ts";
import { bindingOf, systemOf } from "./state.ts";
import { laterPool } from "./wanted.ts";

export type InPlaceChange = Change & { readonly effect: "inPlace" };

/** How a server differs from its Host. */
export interface Diff {
  readonly mark: readonly Difference[];
  readonly inPlace: readonly InPlaceChange[];
  /** What the provider can change once the server is stopped, where the Host allows that. */
  readonly resize: readonly Change[];
  /** What the provider is to change by servicing the machine. */
  readonly service: readonly Change[];
  /** What a service could mend, and is only reported. */
  readonly unserviced: readonly Change[];
  /** Whether it is to be on, if it is not as wanted. */
  readonly power?: boolean;
  readonly node: readonly Difference[];
  /** What would take a new install, or a stop that the Host does not allow. */
  readonly outdated: readonly Difference[];
  /** The provider has yet to say whether `outdated` is more than a change of spelling. */
  readonly needsAliases: boolean;
  /** What the server has differed in ever since it was made from this very spec. */
  readonly bornOutdated: readonly Difference[];
  /** What is only ever reported. */
  readonly drift: readonly Difference[];
}

/** A pool rolls its members itself, within its own limits. */
export function allowsReplacement({ wanted }: HostContext): boolean {
  return wanted.spec.updatePolicy === "Replace" && wanted.pool === undefined;
}

export function wantedPower({ wanted: { state, spec }, record, found }: HostContext): boolean | undefined {
  const maintenance = maintenanceOf(record);
  if (maintenance) return maintenance.powerOff ? false : undefined;
  const leftOff = systemOf(record.state)?.adoptedOff && found?.server.power === "off";
  if (state === "Provisioned") return spec.powered ?? !leftOff;
  return state === "Available" ? (spec.powered ?? false) : spec.powered;
}

export function nodeSettings({ labels = {}, annotations = {}, taints = [] }: NodeSpec): NodeSettings {
  return { labels, annotations, taints };
}

export function machineOf({ wanted, found, record, secretsDigest }: ServerContext): Machine {
  const { memory, retriedAt } = bindingOf(record.state) ?? {};
  return { host: wanted.subject, server: found.server, memory, secretsDigest, retriedAt };
}

export function blockDigest({ wanted }: HostContext): string {
  return digest("", wanted.subject.spec);
}

/** A record that was rebuilt from the mark took its host name from the spec, so there the server's name tells. */
export function runningName({ record, found, wanted }: ServerContext): string {
  return systemOf(record.state)?.installed?.fields ? wanted.nodeName : found.server.name;
}

function inPlace(found: Omit<Difference, "effect">[], prefix: string): Difference[] {
  return found.map((difference) => ({ ...difference, field: prefix + difference.field, effect: "inPlace" }));
}

function nodeDifferences({ wanted, node, found }: ServerContext): Difference[] {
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

function markDifferences(context: ServerContext): Difference[] {
  const { mark } = context.found;
  if (!mark || laterPool(mark, context.wanted, context.fleet)) return [];
  const present = presentMark(context);
  // A mark that is only a name has no room for the hash, so its lack is nothing to mend.
  const keepsHash = mark.token !== undefined && present.hash !== undefined && present.origin === undefined;
  const keys: (keyof Mark)[] = keepsHash ? ["host", "pool", "hash", "kubernetes"] : ["host", "pool"];
  if (keepsHash && mark.origin === "unconfirmed") keys.push("origin");
  return keys
    .filter((key) => mark[key] !== present[key])
    .map((key) => ({ field: `mark.${key}`, from: mark[key], to: present[key], effect: "inPlace" }));
}

function secretDrift({ wanted, supplies, record }: HostContext): Difference[] {
  const installed = systemOf(record.state)?.installed;
  if (!installed?.secretData) return [];
  const now = secretDataDigest(wanted, supplies, saltOf(installed.hash));
  const changed = now !== undefined && now !== installed.secretData;
  return changed ? [{ field: "the content of a boot data secret", effect: "drift" }] : [];
}

/** A service would start a system that is meant to be off. One that is only kept, or is leaving, is not changed. */
function serviceDifferences(context: ServerContext, seen: readonly Change[]): Pick<Diff, "service" | "unserviced"> {
  const { wanted, found, record } = context;
  const stays =
    found.mark && (found.content === "installed" ? wanted.state === "Provisioned" : wanted.state === "Available");
  if (!stays || wanted.poolRemoved || record.member?.leave) return { service: [], unserviced: [] };
  const due = seen.filter(({ effect }) => effect === "service");
  const { unserviced = [] } = found;
  const leftOff = found.content === "installed" && wantedPower(context) === false && found.server.state === "settled";
  return leftOff ? { service: [], unserviced: [...due, ...unserviced] } : { service: due, unserviced };
}

export function diffServer(context: ServerContext): Diff {
  const { wanted, found, record, supplies } = context;
  const { server } = found;
  const system = systemOf(record.state);
  const comparable = server.state === "settled" || (server.state === "failed" && server.service !== undefined);
  const seen = comparable && !supplies.secretProblem ? wanted.provider.diff(machineOf(context)) : [];
  const stops = seen.filter(({ effect }) => effect === "reboot");
  const born = stops.length > 0 && system?.bornOutdated === blockDigest(context);
  const resizes = !born && allowsReplacement(context);
  // A member that is told to leave is still compared, so that its pool can tell whether to call it back.
  const compares = wanted.state === "Provisioned" || (record.member?.leave !== undefined && !wanted.poolRemoved);
  const installed = compares ? system?.installed : undefined;
  const reinstall = installDrift(wanted, installed, runningName(context));
  const power = wantedPower(context);
  return {
    mark: markDifferences(context),
    inPlace: seen.filter((change): change is InPlaceChange => change.effect === "inPlace"),
    resize: resizes ? stops : [],
    ...serviceDifferences(context, seen),
    power: server.power === "unknown" || power === (server.power === "on") ? undefined : power,
    node: nodeDifferences(context),
    outdated: [...reinstall, ...(compares ? clusterDrift(context) : []), ...(resizes || born ? [] : stops)],
    needsAliases: installed !== undefined && needsAliases(wanted, installed, reinstall),
    bornOutdated: born ? stops : [],
    // A changed field explains a changed image or secret, so those are reported only when they stand alone.
    drift:
      compares && reinstall.length === 0
        ? [...seen.filter(({ effect }) => effect === "drift"), ...secretDrift(context)]
        : [],
  };
}

/** All that can be brought in step without a new install. */
export function listUpdates({ mark, inPlace, resize, service, power, node }: Diff): Difference[] {
  const powered: Difference[] =
    power === undefined ? [] : [{ field: "powered", from: !power, to: power, effect: "inPlace" }];
  return [...mark, ...inPlace, ...resize, ...service, ...powered, ...node];
}

/** Names a round of `update`, so that one which changed something is not taken for one that had no effect. */
export function updateKey({ found }: ServerContext, changes: readonly Change[]): string {
  return `update ${found.server.power} ${digest("", changes)}`;
}
