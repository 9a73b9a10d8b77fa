import {
  type Clock,
  type CloudObject,
  type Listing,
  minute,
  type ObjectKind,
  type Provider,
  type Server,
  type Spend,
  second,
} from "@hostwright/core";
import { type Fault, fail, fault, type Result, retryDelay } from "@hostwright/errors";
import { Alarm } from "../alarm.ts";
import type { Budget } from "./budget.ts";
import { ListingIndex } from "./listing-index.ts";
import { ObjectListing } from "./object-listing.ts";
import { withheld, withhold } from "./withheld.ts";

/** A HostProvider's use of an account. Several can share one. */
export interface Tenant {
  list(): Promise<Result<Listing>>;
  readonly listingIntervalMs: number | undefined;
  readonly listingLagMs: number;
  /** Whether hosts are waiting for a worker, so that a listing would only slow them. */
  hasBacklog(): boolean;
  /** A listing has ended, well or badly. */
  listed(changed: readonly Server[], failure?: Fault): void;
  listObjects(kind: ObjectKind): Promise<Result<CloudObject[]>>;
  needsObjects(kind: ObjectKind): boolean;
  objectsListed(kind: ObjectKind, failure?: Fault): void;
}

/** The share of the allowance that listings use at rest. */
const restingShare = 0.22;
/** A backlog puts a listing off only this long, which keeps a consistent one fresh enough to destroy on. */
const longestPostponementMs = 3.5 * second;

/** One credential's listing, budget and pauses. */
export class Account {
  readonly index = new ListingIndex();
  readonly budget: Budget;
  readonly tenants = new Set<Tenant>();
  /** Why the last listing failed. */
  fault: Fault | undefined;
  accountId: string | undefined;
  listingsBegun = 0;
  /** The number of the last listing that was complete. */
  listingsTaken = 0;
  /** No request at all is sent before this time. */
  pausedUntil = 0;

  readonly #provider: Provider;
  readonly #clock: Clock;
  readonly #alarm: Alarm;
  readonly #objects = new Map<ObjectKind, ObjectListing>();
  #listing = false;
  #workPausedUntil = 0;
  #wantedAt = Infinity;
  #notBefore = 0;
  #failures = 0;
  #throttles = 0;
  #cost = { bucket: "", requests: 0 };

  constructor(provider: Provider, clock: Clock, budget: Budget) {
    this.#provider = provider;
    this.#clock = clock;
    this.budget = budget;
    this.#alarm = new Alarm(clock, () => void this.#list());
  }

  /** A kind is listed from the first time that it is asked for, and for as long as a tenant needs it. */
  objects(kind: ObjectKind): ObjectListing {
    const closed = fail({ ...fault("Transient", "list", "no session is open"), code: withheld });
    const listing =
      this.#objects.get(kind) ??
      new ObjectListing(kind, this.#clock, {
        list: async () => [...this.tenants][0]?.listObjects(kind) ?? closed,
        listed: (failure) => {
          if (failure?.class === "RateLimited") this.takeFault(failure);
          for (const tenant of this.tenants) tenant.objectsListed(kind, failure);
        },
        lagMs: () => [...this.tenants][0]?.listingLagMs ?? minute,
      });
    this.#objects.set(kind, listing);
    return listing;
  }

  /** At rest, each kind is listed once after a listing of the servers. While servers are polled, it is not. */
  #refreshObjects(startedAt: number): void {
    const tenants = [...this.tenants];
    const intervalMs = Math.min(minute, ...tenants.map(({ listingIntervalMs = minute }) => listingIntervalMs));
    const declared = this.#provider.kind === "cloud" ? this.#provider.objects : undefined;
    for (const [kind, listing] of this.#objects) {
      const dueAt = listing.index.listedAt + intervalMs * ((declared?.[kind]?.listedEvery ?? 1) - 0.25);
      if (!tenants.some((tenant) => tenant.needsObjects(kind))) {
        listing.stop();
        this.#objects.delete(kind);
      } else if (startedAt >= dueAt) listing.want(this.#clock.now());
    }
  }

  admit(spend: Spend): Fault | undefined {
    const now = this.#clock.now();
    const bucket = spend.bucket ?? "";
    if (now < this.pausedUntil) return withhold(spend, "The account is paused.", this.pausedUntil - now);
    const at = this.budget.affordableAt(bucket, 1, spend.write, now);
    if (at > now) return withhold(spend, "Waiting for the account's request budget.", at - now);
    this.budget.spend(bucket, now);
    if (this.#listing && !spend.write) {
      if (this.#cost.requests === 0) this.#cost.bucket = bucket;
      if (this.#cost.bucket === bucket) this.#cost.requests++;
    }
    return undefined;
  }

  /** When one more action can begin beside those that run. */
  readyAt(running: number): number {
    return Math.max(
      this.pausedUntil,
      this.#workPausedUntil,
      this.budget.affordableAt("", running + 1, true, this.#clock.now()),
    );
  }

  /** A fault of one host's request that concerns them all. */
  takeFault(cause: Fault): void {
    const now = this.#clock.now();
    if (cause.class === "RateLimited" && now >= this.pausedUntil)
      this.pausedUntil = now + retryDelay(cause, ++this.#throttles);
    if (cause.class !== "Credentials") return;
    if (this.#provider.lockoutMs) {
      this.lockOut(cause, now + this.#provider.lockoutMs);
      for (const tenant of this.tenants) tenant.listed([]);
      return;
    }
    // The credential may only lack the right to write. A listing tells.
    this.#workPausedUntil = now + minute;
    this.wantListing(now);
  }

  lockOut(cause: Fault, until: number): void {
    this.fault = cause;
    this.pausedUntil = Math.max(this.pausedUntil, until);
    this.wantListing(until);
  }

  wantListing(at: number): void {
    this.#wantedAt = Math.min(this.#wantedAt, at);
    this.reschedule();
  }

  reschedule(): void {
    if (this.#listing) return;
    if (this.tenants.size === 0) {
      this.#alarm.set();
      this.#refreshObjects(0);
      return;
    }
    const { bucket, requests } = this.#cost;
    const { listedAt } = this.index;
    const tenants = [...this.tenants];
    const usual = Math.max(minute, this.budget.spacing(bucket, requests, restingShare));
    const restingAt = listedAt + Math.min(...tenants.map(({ listingIntervalMs }) => listingIntervalMs ?? usual));
    const putOff = !this.fault && tenants.some((tenant) => tenant.hasBacklog());
    const postponedTo = this.#provider.consistentListing ? listedAt + longestPostponementMs : restingAt;
    const wantedAt = Math.min(Math.max(this.#wantedAt, putOff ? postponedTo : -Infinity), restingAt);
    const affordableAt = this.budget.affordableAt(bucket, requests, false, this.#clock.now());
    this.#alarm.set(Math.max(wantedAt, this.#notBefore, this.pausedUntil, affordableAt));
  }

  async #list(): Promise<void> {
    const [tenant] = this.tenants;
    if (!tenant || this.#listing) return;
    const startedAt = this.#clock.now();
    if (startedAt < this.pausedUntil) return this.reschedule();
    const number = ++this.listingsBegun;
    const lastCost = this.#cost;
    this.#cost = { bucket: "", requests: 0 };
    this.#wantedAt = Infinity;
    this.#listing = true;
    const result = await tenant.list();
    this.#listing = false;
    // A session that was closed meanwhile failed for that reason alone.
    if (!result.ok && !this.tenants.has(tenant)) return this.wantListing(startedAt);

    let changed: Server[] = [];
    if (result.ok) {
      const run = { number, startedAt, consistent: this.#provider.consistentListing, lagMs: tenant.listingLagMs };
      changed = this.index.takeListing(result.value.servers, run);
      this.index.unreadable = result.value.unreadable ?? [];
      this.listingsTaken = number;
      this.accountId = result.value.accountId;
      this.#succeeded(startedAt);
      this.#refreshObjects(startedAt);
    } else {
      if (this.#cost.requests < lastCost.requests) this.#cost = lastCost;
      this.#failed(result.fault);
    }
    const failure = result.ok || result.fault.code === withheld ? undefined : result.fault;
    for (const each of this.tenants) each.listed(changed, failure);
    this.reschedule();
  }

  #succeeded(startedAt: number): void {
    const now = this.#clock.now();
    const { bucket, requests } = this.#cost;
    // A lock-out that began while this listing was under way still holds.
    if (now >= this.pausedUntil) this.fault = undefined;
    this.#failures = 0;
    this.#throttles = 0;
    // However many hosts wait, listings take at most half of the time and a bounded share of the allowance.
    const share = this.budget.level(bucket, now) > 0.5 ? 1 : 0.4;
    this.#notBefore = now + Math.max(now - startedAt, this.budget.spacing(bucket, requests, share), 20);
  }

  #failed(cause: Fault): void {
    const now = this.#clock.now();
    this.#wantedAt = now;
    if (cause.code === withheld) {
      this.#notBefore = now + (cause.retryAfterMs ?? second);
      return;
    }
    this.fault = cause;
    if (cause.class === "Credentials") this.pausedUntil = now + (this.#provider.lockoutMs ?? minute);
    else if (cause.class === "RateLimited") this.takeFault(cause);
    else
      this.#notBefore =
        now +
        Math.max(
          Math.min(retryDelay(cause, ++this.#failures), minute),
          this.budget.spacing(this.#cost.bucket, this.#cost.requests, 1),
        );
  }
}
