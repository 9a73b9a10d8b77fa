import {
  type Clock,
  type CloudObject,
  durationMs,
  type Fence,
  type Gate,
  type HostProvider,
  type Listing,
  type ObjectKind,
  type ObjectSession,
  type Provider,
  type Secret,
  type Server,
  timingOf,
} from "@hostwright/core";
import { type Fault, fail, fault, messageOf, ok, type Result } from "@hostwright/errors";
import type { Context } from "../context.ts";
import type { Account, Tenant } from "./account.ts";
import type { Accounts } from "./accounts.ts";
import { connect, credentialOf, type Session } from "./connection.ts";
import type { ObjectListing } from "./object-listing.ts";

export interface LinkOwner extends Pick<Tenant, "needsObjects" | "objectsListed"> {
  /** The engine's objection to a write, if it has one. */
  refusal: Gate["admit"];
  /** Why no write may go out any more, not even one that was admitted. */
  fence: Fence;
  hasBacklog(): boolean;
  listed: Tenant["listed"];
}

/** One HostProvider's session with an account, for as long as its secret and settings stay the same. */
export class Link implements Tenant {
  readonly provider: Provider;
  readonly secret: Secret;
  readonly generation: number | undefined;
  readonly credential: string;
  readonly account: Account;
  readonly session: Promise<Result<Session>>;
  readonly listingIntervalMs: number | undefined;
  readonly listingLagMs: number;
  /** Another manager may have acted until this link was made, so only a listing that began later counts. */
  readonly firstListing: number;
  readonly #owner: LinkOwner;
  readonly #firstOfObjects = new WeakMap<ObjectListing, number>();
  readonly #clock: Clock;

  constructor(
    ports: Context,
    accounts: Accounts,
    hostProvider: HostProvider,
    parts: { provider: Provider; secret: Secret; owner: LinkOwner },
  ) {
    const { provider, secret, owner } = parts;
    const { name, generation } = hostProvider.metadata;
    this.provider = provider;
    this.secret = secret;
    this.generation = generation;
    this.#owner = owner;
    this.#clock = ports.clock;
    this.credential = credentialOf(provider, secret);
    const account = accounts.open(provider, this.credential, hostProvider.spec[provider.type]);
    this.account = account;
    this.firstListing = account.listingsBegun + 1;
    const { listingInterval } = hostProvider.spec;
    this.listingIntervalMs = listingInterval === undefined ? undefined : durationMs(listingInterval, 0);
    this.listingLagMs = timingOf(hostProvider, provider).listingLagMs;

    let working = false;
    const gate: Gate = {
      admit(spend) {
        const refusal = (spend.write ? owner.refusal(spend) : undefined) ?? account.admit(spend);
        if (!refusal) ports.report?.({ kind: "request", provider: name, write: spend.write });
        return refusal;
      },
      fence: owner.fence,
      heard: (cause) => {
        // What a closed session has cut short says nothing of the vendor.
        if (!account.tenants.has(this) || (working && !cause)) return;
        working = !cause;
        ports.report?.({ kind: "reply", provider: name, fault: cause });
      },
      report: (allowance) => account.budget.report(allowance, ports.clock.now()),
    };
    this.session = connect(ports, provider, hostProvider, { secret, gate, secretData: ports.secrets });
    account.tenants.add(this);
    account.wantListing(ports.clock.now());
  }

  get awaitsFirstListing(): boolean {
    return !this.account.fault && this.account.listingsTaken < this.firstListing;
  }

  async list(): Promise<Result<Listing>> {
    const session = await this.session;
    if (!session.ok) return session;
    return session.value.list().catch((error: unknown) => fail(fault("Transient", "list servers", messageOf(error))));
  }

  objects(kind: ObjectKind): ObjectListing {
    return this.account.objects(kind);
  }

  /** Whether this kind has been listed since the link first needed it. If not, a listing is on its way. */
  hasListed(kind: ObjectKind): boolean {
    const listing = this.objects(kind);
    if (!this.#firstOfObjects.has(listing)) {
      this.#firstOfObjects.set(listing, listing.begun + 1);
      listing.want(this.#clock.now());
    }
    return listing.taken >= (this.#firstOfObjects.get(listing) ?? Infinity);
  }

  async objectSession(kind: ObjectKind): Promise<Result<ObjectSession>> {
    const session = await this.session;
    if (!session.ok) return session;
    const objects = "objects" in session.value ? session.value.objects?.[kind] : undefined;
    return objects ? ok(objects) : fail(fault("InvalidSpec", "connect", `this provider has no ${kind}`));
  }

  async listObjects(kind: ObjectKind): Promise<Result<CloudObject[]>> {
    const session = await this.objectSession(kind);
    if (!session.ok) return session;
    return session.value.list().catch((error: unknown) => fail(fault("Transient", `list ${kind}`, messageOf(error))));
  }

  needsObjects(kind: ObjectKind): boolean {
    return this.#owner.needsObjects(kind);
  }

  objectsListed(kind: ObjectKind, failure?: Fault): void {
    this.#owner.objectsListed(kind, failure);
  }

  hasBacklog(): boolean {
    return this.#owner.hasBacklog();
  }

  listed(changed: readonly Server[], failure?: Fault): void {
    this.#owner.listed(changed, failure);
  }

  /** @param quiet Resolves when the session is no longer in use. */
  async close(quiet: Promise<unknown>): Promise<void> {
    this.account.tenants.delete(this);
    this.account.reschedule();
    await quiet;
    const session = await this.session;
    if (session.ok) await session.value.close().catch(() => undefined);
  }
}
