import {
  type CommonStatus,
  digest,
  type Fleet,
  type Host,
  type HostProvider,
  inputsDigest,
  type Resource,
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
function recordOf(old: Host, copy: Resource, { fleet, secrets }: Origin): object | undefined {
  const record = old.status?.record;
  if (!record) return undefined;
  const inputsOf = ({ metadata }: Resource): string =>
    inputsDigest({
      host: { ...old, metadata },
      record,
      wanted: want(old, record, fleet),
      secrets,
      now: 0,
      entropy: "",
    });
  const { failure, forgotten } = record;
  const stillForgotten = forgotten?.generation === old.metadata.generation;
  return {
    ...record,
    failure: failure && failure.inputs === inputsOf(old) ? { ...failure, inputs: inputsOf(copy) } : failure,
    forgotten: forgotten && { ...forgotten, generation: stillForgotten ? copy.metadata.generation : 0 },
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
    ...(old.kind === "Host" && { record: recordOf(old, copy, origin) }),
    ...(old.kind === "HostProvider" && { lockout: lockoutOf(old, copy, origin) }),
  };
}
