import { hasBegun } from "../disruption/disruption.ts";
import type { Availability } from "../disruption/turn.ts";
import { minute } from "../duration.ts";
import { controlPlaneOf } from "../kubeadm/installation.ts";
import { memberTrouble } from "../kubeadm/joining.ts";
import type { Reason } from "../reasons.ts";
import { act } from "./act.ts";
import { declaredAddresses, type HostContext, type ServerContext } from "./context.ts";
import { locateNode, nodeConflict, presentNode } from "./node.ts";
import type { HostRecord } from "./record.ts";
import { type Diff, nodeSettings, wantedPower } from "./server-diff.ts";
import { type InService, settledState, withSystem } from "./state.ts";
import { blocked, command, type Note, note, type Step, wait, warning, working } from "./step.ts";
import { provisioningTimeoutMs } from "./wanted.ts";

type Outage = NonNullable<InService["outage"]>;

/** Without a boot id, nothing tells that a host has gone down and come back, so it is given this long. */
const blindRestartMs = minute;
/** A machine tests itself for minutes, and with no check either, the next in turn would go down meanwhile. */
const blindMachineRestartMs = 10 * minute;

function restartMsWithoutNode({ wanted, record }: HostContext): number {
  if (!record.rolling && wanted.pool === undefined) return 0;
  return wanted.provider.kind === "physical" && !wanted.readiness ? blindMachineRestartMs : blindRestartMs;
}

/** When a host that was taken down counts as back, if all else is well. */
function backAt(context: HostContext, { cause, since, bootID }: Outage): number {
  const { wanted } = context;
  const node = locateNode(context)?.sight;
  if (!node) return since + restartMsWithoutNode(context);
  if (node.kind !== "present" || !node.node.ready) return Infinity;
  if (bootID === undefined || node.node.bootID === undefined) return since + blindRestartMs;
  // A Node that is still Ready under its old boot id when an install would have been overdue has not gone down.
  return node.node.bootID !== bootID || cause === "Repair" ? since : since + provisioningTimeoutMs(wanted);
}

function doubtOfReboot(context: HostContext, { bootID, unanswered }: Outage): string | undefined {
  if (bootID !== undefined) {
    const unmoved = presentNode(context)?.bootID === bootID;
    return unmoved ? "The request to reboot did nothing: the system never went down." : undefined;
  }
  return unanswered && !context.record.failure
    ? "The request to reboot may have done nothing: no answer to it is on record. Look at the system's uptime, and ask again if need be."
    : undefined;
}

/** A Node goes on saying Ready for a while after its host has gone down, so only a new boot id says that it is back. */
export function learnBack(context: ServerContext, state: InService): Note | undefined {
  const { outage } = state;
  const { found, now } = context;
  const up = found.server.state === "settled" && found.server.power !== "off";
  if (!outage || !up || now < backAt(context, outage)) return undefined;
  const doubt = outage.cause === "Request" ? doubtOfReboot(context, outage) : undefined;
  return note({ state: { ...state, outage: undefined } }, doubt ? warning("RequestIgnored", doubt) : undefined);
}

/** Why the system may be unable to register again. A backup can put a record on a machine that was wiped since. */
function adviceOnLostNode(context: ServerContext): string {
  const { provider } = context.wanted;
  const replace = command(context, "replace");
  if (controlPlaneOf(context)) return ` If the cluster was founded anew, run ${replace}.`;
  const adoptsBlindly = provider.kind === "physical" && provider.enrols;
  return adoptsBlindly ? ` If the machine has no system any more, ${replace} installs it anew.` : "";
}

function awaitNode(context: ServerContext, { system }: InService, cluster: string): Step | undefined {
  const { node, wanted } = context;
  const name = wanted.nodeName;
  const waiting = (reason: Reason, message: string): Step => wait(working("Provisioned", reason, message));
  const advice =
    system.origin === "adopted"
      ? `If it has joined under another name, set \`hostname\` to that. If it cannot join, ${command(context, "replace")} installs it anew.`
      : `If it cannot, ${command(context, "replace")} installs it anew.`;
  switch (node.kind) {
    case "unknown":
      return wait({
        phase: "Provisioned",
        severity: "unknown",
        reason: "ClusterUnknown",
        message: `Cluster ${cluster}: ${node.reason}`,
      });
    case "foreign":
      return nodeConflict("Provisioned", node.node);
    case "absent":
      return system.node?.cluster === cluster
        ? waiting(
            "NodeMissing",
            `Node ${name} was deleted from ${cluster}. Restart its kubelet, and look for a controller that deletes Nodes.${adviceOnLostNode(context)}`,
          )
        : waiting("WaitingForNode", `Waiting for Node ${name} to join ${cluster}. ${advice}`);
    case "present":
      return node.node.ready
        ? undefined
        : waiting("NodeNotReady", `Node ${node.node.name} is not Ready: ${node.node.message ?? "no reason given"}`);
  }
}

function awaitMembership(context: ServerContext): Step | undefined {
  const trouble = memberTrouble(context);
  const severity = trouble?.reason === "ClusterUnknown" ? "unknown" : "working";
  return trouble && wait({ phase: "Provisioned", severity, ...trouble });
}

function awaitCheck(context: ServerContext, state: InService): Step | undefined {
  const { wanted, found } = context;
  const check = wanted.readiness;
  if (!check || state.system.passedCheck) return undefined;
  const addresses = [...found.server.addresses.map(({ address }) => address), ...declaredAddresses(context)];
  if (addresses.length === 0) {
    return blocked(
      "Provisioned",
      "InvalidSpec",
      "Its pool has a readiness check, and it has no address. Give its Host `addresses`.",
    );
  }
  return act(context, working("Provisioned", "WaitingForReadiness", `Checking port ${check.port}.`), {
    action: { kind: "probe", addresses, check },
    accepted: { state: withSystem(state, { passedCheck: true, predatesCheck: undefined }) },
  });
}

export function uncordon(context: ServerContext): Step | undefined {
  const placed = locateNode(context);
  if (placed?.sight.kind !== "present" || !placed.sight.node.cordonedByUs) return undefined;
  const { node } = placed.sight;
  const summary = working("Provisioned", "Uncordoning", `Uncordoning Node ${node.name}.`);
  return act(context, summary, { action: { kind: "uncordon", cluster: placed.cluster, node }, besideFailure: true });
}

/** Returns undefined when the host's Node is as wanted, and the host is back, Ready and open to pods. */
export function awaitReady(context: ServerContext, state: InService, diff: Diff): Step | undefined {
  const { node, wanted, found } = context;
  const spec = wanted.spec.node;
  if (spec && node.kind === "present" && diff.node.length > 0) {
    const settings = nodeSettings(spec);
    const action = {
      kind: "configureNode",
      cluster: spec.cluster,
      node: node.node,
      providerID: found.server.providerID,
      settings,
    } as const;
    return act(context, working("Provisioned", "ConfiguringNode", `Updating Node ${node.node.name}.`), { action });
  }
  if (wantedPower(context) === false) return undefined;
  const joining = spec && (awaitNode(context, state, spec.cluster) ?? awaitMembership(context));
  if (joining) return joining;
  if (!state.outage) return awaitCheck(context, state) ?? uncordon(context);
  return wait(working("Provisioned", "Restarting", "Waiting for the host to come back."), {
    until: backAt(context, state.outage),
  });
}

/** A system that was running already has not failed its check just because this manager has yet to make it. */
function isUntried({ record, now }: HostContext, { system }: InService): boolean {
  const since = record.wait?.reason === "WaitingForReadiness" ? record.wait.since : now;
  return (system.origin !== "installed" || system.predatesCheck === true) && now < since + minute / 2;
}

function asMember(context: HostContext): Availability {
  const trouble = memberTrouble(context);
  if (!trouble) return "serving";
  return trouble.reason === "ClusterUnknown" ? "unknown" : "out";
}

/** With no Node, nothing tells when a host is back. It may serve already, so taking it down again needs room. */
function mayBeBack(context: HostContext): boolean {
  const { record, found } = context;
  return record.state.kind === "Disrupting" && found?.server.state === "settled" && !locateNode(context);
}

function servingNow(context: HostContext, state: InService): Availability {
  const { found, wanted } = context;
  if (!found) return "out";
  const { server } = found;
  if (state.drained) return "out";
  if (server.power === "off") return wantedPower(context) === false ? "off" : "out";
  if (server.setAside) return "out";
  if (state.outage) return mayBeBack(context) ? "unknown" : "out";
  const unchecked = wanted.readiness && !state.system.passedCheck;
  if (unchecked && !isUntried(context, state)) return "out";
  if (server.state !== "settled") return server.state === "busy" ? "unknown" : "out";
  const sight = locateNode(context)?.sight;
  if (sight?.kind === "unknown") return "unknown";
  if (sight && !(sight.kind === "present" && sight.node.ready && !sight.node.cordonedByUs)) return "out";
  return unchecked ? "unknown" : asMember(context);
}

/** What the availability limits count the host as. Without a context, it cannot be seen. */
export function availabilityOf({ state, staleNode }: HostRecord, context: HostContext | undefined): Availability {
  if (state.kind === "Disrupting" && hasBegun(state.disruption)) return "out";
  const settled = settledState(state);
  if (!context) return ["Creating", "Installing", "Wiping", "Deleting"].includes(settled.kind) ? "out" : "unknown";
  if (settled.kind === "InService") return servingNow(context, settled);
  // Pods come to a Node as soon as it is Ready, so from then on it needs room to go.
  const node = state.kind === "Disrupting" && settled.kind === "Installing" ? presentNode(context) : undefined;
  if (node?.ready && !node.cordonedByUs) return "serving";
  return context.wanted.state === "Provisioned" || staleNode ? "out" : "off";
}
