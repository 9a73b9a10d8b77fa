import { type HostAddressPool, isRemoved, type ObjectResource } from "@hostwright/core";
import type { Petition } from "./desk.ts";

export function retryObject(resource: ObjectResource): Petition {
  const paused = resource.spec.paused ? " That waits for as long as it is paused." : "";
  return {
    requests: [{ resource, name: "retry", withdraws: "forget" }],
    promise: `${resource.kind} ${resource.metadata.name} will be tried again without a back-off.${paused}`,
  };
}

/** The request would stay on an object that is not being removed, and cancel its removal at some later time. */
export function forgetObject(resource: ObjectResource, unmark: boolean): Petition {
  const title = `${resource.kind} ${resource.metadata.name}`;
  if (!isRemoved(resource)) {
    const how =
      resource.kind === "HostPlacementGroup"
        ? "It goes with its pool's last member in it."
        : "To let go of it, remove it from the inventory with deletionPolicy Retain.";
    throw new Error(`${title} is not being removed. ${how}`);
  }
  if (unmark) throw new Error("--unmark is for a Host.");
  return {
    requests: [{ resource, name: "forget", word: "keep" }],
    promise: `${title} will be let go. It stays at the provider.`,
  };
}

export function refuseAddressPool({ metadata: { name } }: HostAddressPool): never {
  throw new Error(
    `HostAddressPool ${name} takes no requests: an address is free once no Host and no server has it. See \`hostwright explain addresspool/${name}\`.`,
  );
}
