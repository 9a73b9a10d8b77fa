import { second } from "../duration.ts";
import { finalizerChange } from "../finalizer.ts";
import { hasFinalizer, isRemoved, requestPrefix } from "../resources.ts";
import { end, type ObjectAction, type ObjectInput, type ObjectStep } from "./context.ts";
import { boundId, holderOf } from "./record.ts";
import { noteObjectRequest } from "./requests.ts";

/** No back-off of the provider's delays this. */
function onStore({ obstacle, now }: ObjectInput, message: string, action: ObjectAction): ObjectStep {
  const more = obstacle && obstacle.until > now ? { until: obstacle.until } : { attempt: { action } };
  return end("working", "Reconciling", message, more);
}

/** Takes the object out of the store, and leaves alone whatever it has at the provider. */
export function letGo(input: ObjectInput, message: string): ObjectStep {
  return onStore(
    input,
    message,
    isRemoved(input.resource) ? { kind: "finalizer", present: false } : { kind: "remove" },
  );
}

/** A forgotten object waits this long at most for its mark to stop saying Delete. */
export function forgetDeadline({ record }: ObjectInput): number {
  return (record.forgottenAt ?? Infinity) + 30 * second;
}

export function isUnneededGroup({ resource, users }: ObjectInput): boolean {
  return resource.kind === "HostPlacementGroup" && users.length === 0;
}

/** Whether a removed object is kept at the provider whatever its policy. Letting it go needs no provider. */
function isRetained(input: ObjectInput): boolean {
  const { resource, record, fleet, removal, now } = input;
  const hostProvider = fleet.hostProviders.get(holderOf(resource));
  if (!hostProvider || removal === "retain" || now >= forgetDeadline(input)) return true;
  const id = boundId(record.state);
  const adopter = [...fleet.objects.values()].some(
    (it) => it.kind === resource.kind && !isRemoved(it) && it.spec.adopt && `${it.spec.adopt.id}` === id,
  );
  return record.state.kind !== "Deleting" && (adopter || isRemoved(hostProvider));
}

/** What is done with no look at the provider: requests, the finalizer, and letting go. */
export function keepInStore(input: ObjectInput): ObjectStep | undefined {
  const { resource } = input;
  const annotations = Object.keys(resource.metadata.annotations ?? {}).filter((key) => key.startsWith(requestPrefix));
  if (annotations.length > 0)
    return noteObjectRequest(input) ?? onStore(input, "Taking a request.", { kind: "clearRequests", annotations });
  const removed = isRemoved(resource);
  if (removed && !hasFinalizer(resource)) return end("ready", "Retained", "It was let go.");
  if (isUnneededGroup(input) && isRetained(input)) return letGo(input, "Letting it go.");
  const present = finalizerChange(
    resource,
    resource.spec.deletionPolicy === "Delete" && !(removed && isRetained(input)),
  );
  if (present === undefined) return undefined;
  return onStore(input, removed ? "Letting it go." : "Recording the deletionPolicy.", { kind: "finalizer", present });
}
