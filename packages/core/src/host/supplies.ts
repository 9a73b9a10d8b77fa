import type { BootData } from "../contract/session.ts";
import { asDataSource } from "../data-source.ts";
import { controlPlaneOf, isMeantAsMember, nextInstallation } from "../kubeadm/installation.ts";
import { awaitVersion } from "../kubeadm/joining.ts";
import type { HostPhase } from "../reasons.ts";
import { renderBootData } from "./boot-data.ts";
import type { HostContext } from "./context.ts";
import { awaitAddresses, awaitObjects } from "./dependencies.ts";
import type { RecordPatch } from "./record.ts";
import { blocked, type Step, wait, working } from "./step.ts";
import type { Wanted } from "./wanted.ts";

/** The provider's check of the inventory saw neither what a secret holds nor what placeholders become. */
function refusalOf({ provider, subject }: Wanted, data: BootData): string | undefined {
  const userData = data.userData === undefined ? undefined : asDataSource(data.userData, data.gzippedUserData);
  const networkData = data.networkData === undefined ? undefined : asDataSource(data.networkData);
  const common = { ...subject.common, userData, networkData };
  return provider.check?.(subject.spec, { installs: true, common })[0]?.message;
}

/** Why an install cannot begin. It is asked before anything is destroyed to make room for one, too. */
export function awaitSupplies(context: HostContext, phase: HostPhase): Step | undefined {
  const { wanted, supplies, node } = context;
  const lacking = awaitObjects(context, phase) ?? awaitAddresses(context, phase) ?? awaitVersion(context, phase);
  if (lacking) return lacking;
  const rendered = renderBootData(wanted, supplies, { version: controlPlaneOf(context)?.goal.Worker.version });
  if (rendered.kind === "invalid") return blocked(phase, "BootDataUnavailable", rendered.message);
  const refusal = refusalOf(wanted, rendered.data);
  if (refusal) return blocked(phase, "InvalidSpec", `It cannot be installed: ${refusal}.`);
  // A member may be about to found the cluster, so it waits for that later.
  if (!supplies.needsJoinToken || node.kind !== "unknown" || isMeantAsMember(context)) return undefined;
  return wait(
    working(phase, "WaitingForCluster", `A join token is needed from ${wanted.spec.node?.cluster}: ${node.reason}`),
  );
}

/** The join token's id is in the record before the token exists, so that it can always be revoked. */
export function planJoinToken(context: HostContext): RecordPatch {
  const { wanted, supplies, record, entropy } = context;
  const cluster = wanted.spec.node?.cluster;
  if (!supplies.needsJoinToken || cluster === undefined) return {};
  const known = record.joinToken;
  if (known?.cluster === cluster) return known.withdrawn ? { joinToken: { cluster, id: known.id } } : {};
  if (nextInstallation(context)?.founder) return {};
  const id = Number.parseInt(entropy.slice(0, 12), 16).toString(36).padStart(6, "0").slice(-6);
  return { joinToken: { cluster, id } };
}
