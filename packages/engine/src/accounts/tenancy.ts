import {
  type Fence,
  faultEvent,
  firmBinding,
  minute,
  type ObjectKind,
  type Server,
  type Spend,
  second,
} from "@hostwright/core";
import type { Fault } from "@hostwright/errors";
import { type Context, emit } from "../context.ts";
import { reviewAddressPools } from "../controllers/address-pool.ts";
import type { HostController } from "../controllers/host.ts";
import { reviewPoolsOf } from "../controllers/pool.ts";
import type { ProviderController } from "../controllers/provider.ts";
import { leaseFence } from "../fences.ts";
import type { LinkOwner } from "./link.ts";
import { withhold } from "./withheld.ts";

/** A HostProvider's side of its link: whether it may write, and whom a listing concerns. */
export class Tenancy implements LinkOwner {
  readonly fence: Fence;
  readonly #context: Context;
  readonly #provider: ProviderController;

  constructor(context: Context, provider: ProviderController) {
    this.#context = context;
    this.#provider = provider;
    const { term } = provider;
    // A lease that was lost and won again may have been another manager's meanwhile.
    this.fence = leaseFence(() => provider.leads && provider.term === term);
  }

  refusal(spend: Spend): Fault | undefined {
    if (!this.#provider.leads) return withhold(spend, "This manager does not hold the lease.", second);
    const observing = this.#context.dryRun || this.#provider.stored.spec.mode === "Observe";
    return observing ? withhold(spend, "The provider's mode is Observe.", second) : undefined;
  }

  hasBacklog(): boolean {
    const { queue, link } = this.#provider;
    return queue.waiting > 0 && (link?.account.readyAt(0) ?? 0) <= this.#context.clock.now() + minute;
  }

  needsObjects(kind: ObjectKind): boolean {
    return this.#provider.objects.needs(kind);
  }

  objectsListed(kind: ObjectKind, fault?: Fault): void {
    this.#takeIn(fault);
    this.#provider.objects.listed(kind);
    if (kind === "HostPlacementGroup") reviewPoolsOf(this.#context, this.#provider.name);
  }

  listed(changed: readonly Server[], fault?: Fault): void {
    const { clock, wake, reviewSoon } = this.#context;
    const provider = this.#provider;
    this.#takeIn(fault);
    provider.link?.account.index.forgetGone(
      clock.now(),
      () => new Set([...provider.hosts].map(({ record }) => firmBinding(record.state)?.serverId)),
    );
    const ids = new Set<string | undefined>(changed.map(({ id }) => id));
    const names = new Set(changed.flatMap(({ mark }) => [mark?.host, mark?.formerHost]));
    const concerned = (entry: HostController): boolean =>
      entry.awaitsListing > 0 ||
      ids.has(entry.status?.serverId) ||
      names.has(entry.name) ||
      (entry.summary?.severity !== "ready" &&
        !entry.decided.needsPermit &&
        !entry.decided.needsSlot &&
        !provider.queue.has(entry));
    wake([...provider.hosts].filter(concerned));
    reviewSoon(provider);
    if (changed.length > 0) provider.reviewDependants();
    else reviewAddressPools(this.#context);
  }

  #takeIn(fault: Fault | undefined): void {
    if (fault) emit(this.#context, this.#provider.stored, { ...faultEvent(fault), minor: true });
    this.#provider.look();
  }
}
