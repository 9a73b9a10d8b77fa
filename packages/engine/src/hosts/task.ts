import {
  type Attempt,
  type BootData,
  type Cluster,
  type HostContext,
  type HostRecord,
  minute,
  presentMark,
  provisioningTimeoutMs,
  renderBootData,
  type Task,
  tokenIdTaken,
} from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";

/** A join token outlives the provisioning deadline by this much. */
const tokenMarginMs = 30 * minute;

/** The join token is issued here, as late as can be. */
async function bootData(
  seen: HostContext,
  { joinToken }: HostRecord,
  cluster: Cluster | undefined,
): Promise<Result<BootData>> {
  const { wanted, supplies, now } = seen;
  const expiresAt = now + provisioningTimeoutMs(wanted) + tokenMarginMs;
  const join =
    supplies.needsJoinToken && joinToken
      ? await cluster?.issueToken(joinToken.id, wanted.subject.name, expiresAt)
      : undefined;
  if (supplies.needsJoinToken && !join?.ok) {
    // Whatever the cluster said, it says nothing of the provider's account.
    const cause = fault("Transient", "issue join token", join?.fault.message ?? "the cluster is not connected");
    return fail(join?.fault.class === "Conflict" ? { ...cause, code: tokenIdTaken } : cause);
  }
  const rendered = renderBootData(wanted, supplies, join?.ok ? join.value : undefined);
  return rendered.kind === "rendered"
    ? ok(rendered.data)
    : fail(fault("InvalidSpec", "render boot data", rendered.message));
}

/** @param record With the attempt's `before`, which may name a join token. */
export function taskOf(seen: HostContext, attempt: Attempt, record: HostRecord, cluster: Cluster | undefined): Task {
  return {
    host: seen.wanted.subject,
    mark: attempt.mark ?? presentMark(seen),
    secrets: seen.supplies.secrets,
    bootData: () => bootData(seen, record, cluster),
  };
}
