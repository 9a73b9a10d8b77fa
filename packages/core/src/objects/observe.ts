import type { CloudObject } from "../contract/cloud-object.ts";
import { type AccountView, markKey, type Sighting } from "../host/observe.ts";
import { isOurs } from "../mark.ts";
import { isRemoved } from "../resources.ts";
import { nounOf, type ObjectInput, type WantedObject } from "./context.ts";
import { boundId } from "./record.ts";
import { keyOfUse } from "./uses.ts";

type View = AccountView<CloudObject>;

export type ObjectObservation =
  | { readonly kind: "present"; readonly sighting: Sighting<CloudObject> }
  /** The listing lacks an object that we know. A read by id has to agree before it is absent. */
  | { readonly kind: "unlisted"; readonly id: string }
  | { readonly kind: "absent" }
  | { readonly kind: "conflict"; readonly message: string };

function describeOwner({ mark, ownedBy }: CloudObject): string {
  if (ownedBy) return `belongs to ${ownedBy}`;
  return mark ? `carries the mark of "${mark.host}" in fleet "${mark.fleet}"` : "has no mark";
}

/** Adoption takes an unmarked object, or an orphan of our own fleet. */
function observeAdoptee(
  { resource, fleet }: ObjectInput,
  fleetName: string,
  view: View,
  id: string,
): ObjectObservation {
  const sighting = view.items.get(id);
  if (!sighting)
    return { kind: "conflict", message: `There is no ${nounOf(resource)} ${id} in this account to adopt.` };
  const { mark, ownedBy } = sighting.item;
  const orphan = isOurs(mark, fleetName) && !fleet.objects.has(keyOfUse({ kind: resource.kind, name: mark.host }));
  if (!ownedBy && (!mark || orphan)) return { kind: "present", sighting };
  return { kind: "conflict", message: `The ${nounOf(resource)} ${id} ${describeOwner(sighting.item)}.` };
}

function observeWithoutMark(input: ObjectInput, { subject, removing }: WantedObject, view: View): ObjectObservation {
  const { resource } = input;
  const { state } = input.record;
  const noun = nounOf(resource);
  const adoptee = isRemoved(resource) ? undefined : resource.spec.adopt?.id;
  if (adoptee !== undefined) return observeAdoptee(input, subject.fleet, view, `${adoptee}`);
  const recorded = view.items.get(boundId(state) ?? "")?.item;
  if (recorded && !(state.kind === "Present" && state.unmarked)) {
    const message = `The ${noun} ${recorded.id} ${describeOwner(recorded)} now. To take it back, set adopt.id.`;
    return { kind: "conflict", message };
  }
  // Hosts that name it could not tell two of one name apart.
  const namesake = (view.named.get(subject.name) ?? [])
    .flatMap((id) => view.items.get(id)?.item ?? [])
    .find((it) => it.state !== "deleting");
  if (!namesake || removing) return { kind: "absent" };
  const advice = namesake.ownedBy ? "Choose another name." : "Set adopt.id to take it over, or choose another name.";
  const message = `The ${noun} ${namesake.id} is named ${namesake.name} and ${describeOwner(namesake)}. ${advice}`;
  return { kind: "conflict", message };
}

/** Which object at the provider, if any, is this one. */
export function observeObject(input: ObjectInput, wanted: WantedObject, view: View): ObjectObservation {
  const { fleet, name } = wanted.subject;
  const id = boundId(input.record.state);
  if (id !== undefined && !view.items.has(id) && !view.gone.has(id)) return { kind: "unlisted", id };
  const marked = (view.marked.get(markKey(fleet, name)) ?? [])
    .flatMap((each) => view.items.get(each) ?? [])
    .filter(({ item }) => isOurs(item.mark, fleet));
  const live = marked.filter(({ item }) => item.state !== "deleting");
  if (live.length > 1) {
    const ids = live.map(({ item }) => item.id).sort();
    const message = `The ${nounOf(input.resource)}s ${ids.join(" and ")} both carry its mark. Delete the one not wanted.`;
    return { kind: "conflict", message };
  }
  const sighting = live[0] ?? marked[0];
  return sighting ? { kind: "present", sighting } : observeWithoutMark(input, wanted, view);
}
