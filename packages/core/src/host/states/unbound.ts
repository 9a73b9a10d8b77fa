import { isLeftTo, leftNodeOf } from "../../cluster/left-nodes.ts";
import { awaitPermit } from "../../disruption/guard.ts";
import { awaitLeaveToFound } from "../../kubeadm/joining.ts";
import { autoscaledAnnotation, successorAnnotation } from "../../resources.ts";
import { type HostContext, hasServer } from "../context.ts";
import { newBinding, newToken } from "../marks.ts";
import { deleteStaleNode, learnLateNode, revokeJoinToken } from "../node.ts";
import { notListed } from "../recover.ts";
import type { Unbound } from "../state.ts";
import { asWanted, milestone, note, ready, type Step, wait, working } from "../step.ts";
import { asksToAdopt } from "../wanted.ts";
import { awaitSecrets, type Handler } from "./handler.ts";

/** The record goes with the Host, so a cluster that cannot be reached first has to note the Node that is left. */
function awaitNodeNoted({ host, record, fleet, findNode, findControlPlane }: HostContext): Step | undefined {
  const left = leftNodeOf(host, record);
  const cluster = left && fleet.clusters.get(left.cluster);
  if (!cluster || isLeftTo(cluster, left.node) || findControlPlane?.(left.cluster)?.ended) return undefined;
  if (findNode(left.cluster, left.node.name, undefined).kind !== "unknown") return undefined;
  return wait(working("Deleting", "DeletingNode", `Leaving Node ${left.node.name} to HostCluster ${left.cluster}.`));
}

function remainAbsent(context: HostContext, { replacing, consent, lastToken }: Unbound): Step {
  const { record } = context;
  const serverId = record.retired?.at(-1);
  // A cluster that could not be seen while the server went may have its Node.
  const late = serverId === undefined ? undefined : learnLateNode(context, { serverId });
  const tidying =
    late ?? deleteStaleNode(context, "Deleting") ?? revokeJoinToken(context, "Deleting") ?? awaitNodeNoted(context);
  if (tidying) return tidying;
  if (replacing || consent || record.failure || record.member?.claim) {
    const member = record.member?.claim ? undefined : record.member;
    return note({ state: { kind: "Unbound", lastToken }, failure: undefined, member });
  }
  return ready("Absent", "It has no server.");
}

/** A server that takes the place of another is no growth, and the bounds of its pool limit the autoscaler. */
function awaitGrowth(context: HostContext, state: Unbound): Step | undefined {
  const { annotations = {} } = context.host.metadata;
  if (state.replacing || successorAnnotation in annotations || autoscaledAnnotation in annotations) return undefined;
  return awaitPermit(context, {
    budget: "create",
    key: "create",
    phase: "Pending",
    what: "A server would be created for it.",
  });
}

export const unbound: Handler<Unbound> = {
  learn(context) {
    const { wanted, record, now } = context;
    if (!hasServer(context) || wanted.provider.kind === "cloud") return undefined;
    if (wanted.state === "Absent" && !asksToAdopt(wanted, record)) return undefined;
    return note({
      state: { kind: "Foreign", binding: newBinding(context, { serverId: context.found.server.id }), since: now },
    });
  },

  purpose({ wanted, record, found }) {
    const { provider, state } = wanted;
    if (provider.kind === "cloud" && found) return { verb: "adopt", cause: "Adoption" };
    if (state === "Absent") return asWanted;
    if (provider.kind === "cloud") return { verb: "create", cause: "NoServer" };
    if (state === "Inspected") return { verb: "inspect", cause: "HardwareUnknown" };
    if (asksToAdopt(wanted, record)) return { verb: "adopt", cause: "Adoption" };
    return state === "Available"
      ? { verb: "wipe", cause: "WantedAvailable" }
      : { verb: "create", cause: "NothingInstalled" };
  },

  step(context, state) {
    const { wanted, found, now } = context;
    const { provider } = wanted;
    const binding = newBinding(context, { token: newToken(context) });
    if (provider.kind === "cloud" && found) {
      return note(
        { state: { kind: "Adopting", binding, since: now } },
        milestone("Adopting", `Server ${found.server.id}.`),
      );
    }
    if (wanted.state === "Absent") return remainAbsent(context, state);
    const foundsAnew = state.consent?.approved?.includes("SecondFounding") || undefined;
    const creating = note({ state: { kind: "Creating", binding, handover: state.replacing?.handover, foundsAnew } });
    if (provider.kind === "cloud")
      return awaitGrowth(context, state) ?? awaitLeaveToFound(context, "Pending") ?? creating;
    return provider.enrols
      ? (awaitSecrets(context) ?? creating)
      : notListed(context, provider.locate?.(wanted.subject.spec));
  },
};
