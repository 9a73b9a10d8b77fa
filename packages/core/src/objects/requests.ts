import { requestEvent } from "../history/happenings.ts";
import { dated } from "../host/record.ts";
import { retryNow } from "../host/retry.ts";
import { warning } from "../host/step.ts";
import { isRemoved, type RequestName, requestNames, requestPrefix } from "../resources.ts";
import { note, nounOf, type ObjectInput, type ObjectStep } from "./context.ts";
import { boundId, type ObjectRecord, objectConsentOf } from "./record.ts";

/** What a request does to the record, or why it does nothing. */
function effectOf(
  name: RequestName,
  word: string,
  { resource, record, now }: ObjectInput,
): Partial<ObjectRecord> | string {
  const { state } = record;
  if (name === "retry") return { failure: retryNow(record.failure, now), urgentFailure: undefined };
  if (name === "forget") {
    if (!isRemoved(resource)) return "only an object that is being removed can be forgotten";
    return { forgottenAt: now, removal: dated("none", now, record.removal), failure: undefined };
  }
  if (name !== "approve") return `that is not for a ${nounOf(resource)}`;
  const { hold, approved = [] } = objectConsentOf(state) ?? {};
  if (hold?.id !== word || !("consent" in state)) return hold ? `the present hold is ${hold.id}` : "nothing is held";
  const approval = resource.metadata.annotations?.[requestPrefix + name];
  return { state: { ...state, consent: { approved: [...approved, hold.reason], approval } } };
}

/** Takes a person's request into the record, once. It either takes effect or says why not. */
export function noteObjectRequest(input: ObjectInput): ObjectStep | undefined {
  const { resource, record } = input;
  for (const name of requestNames) {
    const value = resource.metadata.annotations?.[requestPrefix + name];
    if (value === undefined || value === record.requests?.[name]) continue;
    const effect = effectOf(name, value.split(":")[0] ?? "", input);
    const requests = { ...record.requests, [name]: value };
    return typeof effect === "string"
      ? note({ requests }, warning("RequestIgnored", `The request to ${name} did nothing: ${effect}.`))
      : note(
          { ...effect, requests },
          requestEvent(name, value, boundId(record.state), objectConsentOf(record.state)?.hold),
        );
  }
  return undefined;
}
