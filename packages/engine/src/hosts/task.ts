import { foundingConfigurations } from "@hostwright/control-plane";
import {
  type Admission,
  type Attempt,
  type BootData,
  type Cluster,
  endpointOf,
  type HostContext,
  type HostRecord,
  minute,
  nextInstallation,
  presentMark,
  provisioningTimeoutMs,
  renderBootData,
  roleOf,
  type Task,
  tokenIdTaken,
  wallTime,
} from "@hostwright/core";
import { type Failure, fail, fault, ok, type Result } from "@hostwright/errors";
import type { ClusterController } from "../controllers/cluster.ts";
import type { SecretData } from "../secrecy/secret-data.ts";

/** A join token outlives the provisioning deadline by this much. */
const tokenMarginMs = 30 * minute;

/** Whatever the cluster said, it says nothing of the provider's account. */
function notNow(operation: string, message = "the cluster is not connected"): Failure {
  return fail(fault("Transient", operation, message));
}

function toFound(seen: HostContext, owner: ClusterController | undefined, version: string): Result<Admission> {
  const api = owner?.cluster?.controlPlane;
  const spec = owner?.stored.spec.kubeadm;
  const endpoint = owner && endpointOf(owner.stored, seen.fleet.objects);
  if (!api || !spec || !endpoint) return notNow("found the cluster");
  if (owner.controlPlane?.isAnswering) return notNow("found the cluster", "it runs already");
  const configurations = foundingConfigurations(spec, version, endpoint);
  return ok({ kind: "found", server: `https://${endpoint}`, keyFiles: api.keyFiles, configurations });
}

/** The join token is issued here, as late as can be. */
async function toJoin(
  seen: HostContext,
  { joinToken }: HostRecord,
  cluster: Cluster | undefined,
): Promise<Result<Admission>> {
  const { wanted } = seen;
  const expiresAt = wallTime(seen) + provisioningTimeoutMs(wanted) + tokenMarginMs;
  const join = joinToken && (await cluster?.issueToken(joinToken.id, wanted.subject.name, expiresAt));
  if (!joinToken || !join?.ok) {
    const refused = notNow("issue join token", join?.ok === false ? join.fault.message : undefined);
    return join?.ok === false && join.fault.class === "Conflict"
      ? fail({ ...refused.fault, code: tokenIdTaken })
      : refused;
  }
  if (roleOf(wanted.spec) === "Worker") return ok({ kind: "join", ...join.value });
  const key = await cluster?.controlPlane?.offerKeys(joinToken.id);
  return key?.ok
    ? ok({ kind: "join", ...join.value, certificateKey: key.value })
    : notNow("offer the keys", key?.fault.message);
}

async function bootData(
  seen: HostContext,
  record: HostRecord,
  owner: ClusterController | undefined,
  secrets: SecretData,
): Promise<Result<BootData>> {
  const { wanted, supplies } = seen;
  const { version, founder } = nextInstallation(seen) ?? {};
  if (!version && supplies.needsVersion && owner?.controlPlane) return notNow("choose a version");
  const admit = (): Result<Admission> | Promise<Result<Admission>> =>
    founder && version ? toFound(seen, owner, version) : toJoin(seen, record, owner?.cluster);
  const admission = supplies.needsJoinToken ? await admit() : undefined;
  if (admission?.ok === false) return admission;
  if (admission?.value.kind === "join")
    for (const issued of [admission.value.token, admission.value.certificateKey]) if (issued) secrets.learn(issued);
  const rendered = renderBootData(wanted, supplies, { admission: admission?.value, version });
  return rendered.kind === "rendered"
    ? ok(rendered.data)
    : fail(fault("InvalidSpec", "render boot data", rendered.message));
}

/** @param record With the attempt's `before`, which may name a join token. */
export function taskOf(
  seen: HostContext,
  attempt: Attempt,
  record: HostRecord,
  cluster: ClusterController | undefined,
  secrets: SecretData,
): Task {
  return {
    host: seen.wanted.subject,
    mark: attempt.mark ?? presentMark(seen),
    secrets: seen.supplies.secrets,
    bootData: () => bootData(seen, record, cluster, secrets),
  };
}
