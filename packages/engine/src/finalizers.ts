import { hasFinalizer, type Resource, second } from "@hostwright/core";
import type { Context, Reviewed } from "./context.ts";

type Owner = Reviewed & { readonly stored: Resource };

/** Keeps a HostProvider or HostCluster for as long as a removal that destroys may need it. */
export class FinalizerKeeper {
  readonly #context: Context;
  readonly #owner: Owner;
  busy = false;

  constructor(context: Context, owner: Owner) {
    this.#context = context;
    this.#owner = owner;
  }

  /** @param leads Whether this engine holds the lease. Letting go in a terminating namespace needs none. */
  keep(needed: boolean, leads: boolean): void {
    const resource = this.#owner.stored;
    const { store, clock, catalog } = this.#context;
    const removed = resource.metadata.deletionTimestamp !== undefined;
    const retained = removed && this.#context.removal() === "retain";
    const present = needed && !retained;
    if (this.busy || present === hasFinalizer(resource) || (present && removed) || !(leads || retained)) return;
    this.busy = true;
    void store.setFinalizer(resource, present).then(({ kind }) => {
      clock.after({ saved: 0, stale: 100, failed: second }[kind], () => {
        this.busy = false;
        const stored = (resource.kind === "HostCluster" ? catalog.clusters : catalog.hostProviders).get(
          resource.metadata.name,
        );
        if (stored?.metadata.uid === resource.metadata.uid) this.#context.reviewSoon(this.#owner);
      });
    });
  }
}
