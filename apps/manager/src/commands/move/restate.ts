import {
  type CommonStatus,
  digest,
  type Fleet,
  type Host,
  type HostProvider,
  inputsDigest,
  type Resource,
  type RetryState,
  recordOf,
  type Secrets,
  sameData,
  want,
} from "@hostwright/core";
import { credentialOf } from "@hostwright/engine";

/** What the old store's statuses were worked out from. */
export interface Origin {
  readonly fleet: Fleet;
  readonly secrets: Secrets;
}

/** A status that was up to date stays so, and one that was behind stays behind. */
function observed(status: CommonStatus, old: Resource, copy: Resource): CommonStatus {
  const same = sameData(old.spec, copy.spec);
  const renumber = (generation: number): number =>
    same && generation === old.metadata.generation ? (copy.metadata.generation ?? 0) : 0;
  return {
    observedGeneration: renumber(status.observedGeneration),
    conditions: status.conditions?.map((condition) => ({
      ...condition,
      observedGeneration: renumber(condition.observedGeneration),
    })),
  };
}

/** With digests salted by the old uid, every failed host would take its inputs for changed and be tried at once. */
function restatedRecord(old: Host, copy: Resource, { fleet, secrets }: Origin): object | undefined {
  if (!old.status?.record) return undefined;
  const record = recordOf(old);
  const inputsOf = ({ metadata }: Resource): string =>
    inputsDigest({ host: { ...old, metadata }, wanted: want(old, record, fleet), secrets });
  const restated = (retry: RetryState | undefined): RetryState | undefined =>
    retry && retry.inputs === inputsOf(old) ? { ...retry, inputs: inputsOf(copy) } : retry;
  const { state, failure } = record;
  const renumbered = (generation: number): number | undefined =>
    generation === old.metadata.generation ? copy.metadata.generation : 0;
  return {
    ...record,
    failure: restated(failure),
    state: state.kind === "Released" ? { ...state, generation: renumbered(state.generation) } : state,
  };
}

/** The pause after a failed login has to hold: another attempt may get the address banned. */
function lockoutOf(
  { metadata, spec, status }: HostProvider,
  copy: Resource,
  { fleet, secrets }: Origin,
): object | undefined {
  const [provider, secret] = [fleet.providers.get(spec.type), secrets.get(spec.secretRef.name)];
  const lockout = status?.lockout;
  if (!lockout || !provider || !secret) return lockout;
  const keyFor = (uid = ""): string => digest(uid, credentialOf(provider, secret));
  return lockout.credential === keyFor(metadata.uid) ? { ...lockout, credential: keyFor(copy.metadata.uid) } : lockout;
}

/** An object's status as it reads on its copy, which has another uid and generation. */
export function restate(old: Resource, copy: Resource, origin: Origin): Resource["status"] {
  if (!old.status) return undefined;
  return {
    ...old.status,
    ...observed(old.status, old, copy),
    ...(old.kind === "Host" && { record: restatedRecord(old, copy, origin) }),
    ...(old.kind === "HostProvider" && { lockout: lockoutOf(old, copy, origin) }),
  };
}
