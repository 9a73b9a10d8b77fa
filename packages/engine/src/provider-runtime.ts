import {
  type AccountSight,
  checkPin,
  commonStatus,
  digest,
  type GuardRecord,
  type HostProvider,
  type HostProviderStatus,
  hasFinalizer,
  minute,
  type Outlook,
  type PinCase,
  type PinVerdict,
  providerLease,
  recordFormat,
  requestPrefix,
  type Server,
  type Spend,
  sameData,
  second,
} from "@hostwright/core";
import { describeFault, type Fault } from "@hostwright/errors";
import { withhold } from "./account.ts";
import type { Accounts } from "./accounts.ts";
import { Alarm } from "./alarm.ts";
import { type Context, emit, reportState } from "./context.ts";
import { FinalizerKeeper } from "./finalizers.ts";
import { GuardDesk } from "./guard-desk.ts";
import type { HostEntry } from "./host-entry.ts";
import { Link } from "./link.ts";
import {
  connecting,
  holdOf,
  orphansOf,
  providerOutlook,
  unknown,
  unknownAfter,
  unknownWhileRefused,
} from "./provider-sight.ts";
import { Slots } from "./slots.ts";
import { Stock } from "./stock.ts";
import { Tracked, unseenGraceMs } from "./tracked.ts";
import { WorkQueue } from "./work-queue.ts";

const requestsAtOnce = 8;
const physicalInFlight = 50;
const orphansListed = 1000;
const approval = `${requestPrefix}approve`;

/** A HostProvider at work: its link to the account, its queue, its guard and its status. */
export class ProviderRuntime extends Tracked<HostProvider> {
  link: Link | undefined;
  sight: AccountSight = connecting;
  outlook: Outlook | undefined;
  /** Only where the store is a cluster's: the managers of an embedded one share a machine and its clock. */
  tookOverAt: number | undefined;
  readonly queue: WorkQueue<HostEntry>;
  /** Work on Nodes and in the store, which no pause of the account holds up. */
  readonly errands: WorkQueue<HostEntry>;
  readonly slots = new Slots();
  readonly stock = new Stock();
  readonly guard: GuardDesk;
  readonly #context: Context;
  readonly #accounts: Accounts;
  readonly #finalizer: FinalizerKeeper;
  readonly #alarm: Alarm;
  #led = false;
  #verdict: PinVerdict | undefined;

  constructor(
    stored: HostProvider,
    context: Context,
    accounts: Accounts,
    work: (entry: HostEntry, lane: WorkQueue<HostEntry>) => Promise<void>,
  ) {
    super(stored, context.writer, () => context.leases.holds(providerLease(stored.metadata.name)));
    this.#context = context;
    this.#accounts = accounts;
    this.guard = new GuardDesk(context, this);
    this.#finalizer = new FinalizerKeeper(context, this);
    this.#alarm = new Alarm(context.clock, () => this.queue.pump());
    this.queue = new WorkQueue({
      workers: requestsAtOnce,
      work: (entry) => work(entry, this.queue),
      mayBegin: (running) => this.#mayBegin(running),
      onProgress: () => this.link?.account.reschedule(),
    });
    this.errands = new WorkQueue({ workers: 16, work: (entry) => work(entry, this.errands), mayBegin: context.acting });
  }

  get leads(): boolean {
    return this.#context.leases.holds(providerLease(this.name));
  }

  get busy(): boolean {
    return !this.queue.idle || !this.errands.idle || this.guard.busy || this.#finalizer.busy;
  }

  get #hosts(): ReadonlySet<HostEntry> {
    return this.#context.catalog.byProvider.get(this.name);
  }

  /** Follows the lease, the secret and the spec. */
  reconnect(): void {
    const { providers, secrets } = this.#context;
    const { spec, metadata } = this.stored;
    const { leads } = this;
    if (leads !== this.#led) this.#changeHands(leads);
    const provider = providers.get(spec.type);
    const secret = leads ? secrets.get(spec.secretRef.name) : undefined;
    if (this.link && this.link.secret === secret && this.link.generation === metadata.generation) return;

    void this.disconnect();
    this.slots.limit = spec.maxInFlight ?? (provider?.kind === "physical" ? physicalInFlight : Infinity);
    if (provider && secret) {
      const owner = {
        refusal: (spend: Spend) => this.#refusal(spend),
        hasBacklog: () => this.#hasBacklog(),
        listed: (changed: readonly Server[], failure?: Fault) => this.#listed(changed, failure),
      };
      this.link = new Link(this.#context, this.#accounts, this.stored, { provider, secret, owner });
      const lockout = this.status?.lockout;
      if (lockout?.credential === this.#lockoutKey()) this.link.account.lockOut(lockout.fault, lockout.until);
    }
    for (const entry of this.#hosts) entry.awaitsListing = 0;
    this.#look();
    this.#context.wake(this.#hosts);
  }

  async disconnect(): Promise<void> {
    const { link } = this;
    this.link = undefined;
    this.#verdict = undefined;
    this.#alarm.set();
    this.guard.stop();
    await link?.close(this.queue.drain());
  }

  async saveGuard(guard: GuardRecord): Promise<boolean> {
    const before = this.#statusWith({});
    this.report({ ...before, guard: guard.spent.length > 0 ? guard : undefined }, 0);
    if (await this.save()) return true;
    this.report(before, second);
    return false;
  }

  review(): void {
    const { catalog, clock, store } = this.#context;
    const pools = [...catalog.pools.values()].filter(({ spec }) => spec.template.spec.provider === this.name);
    const needed = pools.some(hasFinalizer) || [...this.#hosts].some(({ stored }) => hasFinalizer(stored));
    this.#finalizer.keep(needed, this.leads);
    if (!this.leads) return;
    this.#look();
    const outlook = providerOutlook(this.sight, this.stored);
    reportState(this.#context, this.stored, this.outlook, outlook);
    if (outlook.tone === "blocked" && this.outlook?.reason !== outlook.reason)
      store.emit(this.stored, { type: "Warning", reason: outlook.reason, message: outlook.message });
    this.outlook = outlook;

    const index = this.sight.kind === "known" ? this.link?.account.index : undefined;
    if (outlook.reason === connecting.reason && this.#verdict === undefined) return;
    const orphans = index && orphansOf(index, this.stored, catalog);
    const status = this.#statusWith({
      ...(outlook.reason !== connecting.reason && commonStatus(this.#shown(), outlook, clock.now())),
      ...(orphans && {
        orphanCount: orphans.length,
        orphans: orphans.length > 0 ? orphans.slice(0, orphansListed) : undefined,
      }),
      ...(this.#verdict?.kind === "accepted" && { pinned: this.#verdict.pin }),
      hold: holdOf(this.#verdict),
      lockout: this.#lockout(),
    });
    const passing =
      outlook.tone === "unknown" &&
      outlook.reason !== connecting.reason &&
      this.stored.status?.conditions !== undefined;
    this.report(status, passing ? unseenGraceMs : 0);
    if (!index) return;
    if (this.stored.metadata.annotations?.[approval] !== undefined)
      void store.annotate(this.stored, { [approval]: null });
    this.guard.judge(index, this.errands.idle);
  }

  /** A failure that passes before it is stored leaves no trace in the conditions. */
  #shown(): HostProvider {
    return this.outlook?.tone === "ready" && this.stored.status?.conditions?.[0]?.status === "True"
      ? this.stored
      : this.current;
  }

  #statusWith(changes: Partial<HostProviderStatus>): HostProviderStatus {
    return { observedGeneration: -1, ...this.status, format: recordFormat, ...changes };
  }

  #lockoutKey(): string {
    return digest(this.stored.metadata.uid ?? "", this.link?.credential);
  }

  #lockout(): HostProviderStatus["lockout"] {
    const { provider, account } = this.link ?? {};
    if (!provider?.lockoutMs || account?.fault?.class !== "Credentials") return undefined;
    return { until: account.pausedUntil, credential: this.#lockoutKey(), fault: account.fault };
  }

  #changeHands(leads: boolean): void {
    this.#led = leads;
    this.tookOverAt = !this.#context.store.atomicApply ? this.#context.clock.now() : undefined;
    this.outlook = undefined;
    this.slots.clear();
    this.discard();
    for (const entry of this.#hosts) {
      entry.discard();
      entry.standing = undefined;
      entry.needs = undefined;
      entry.permit = undefined;
      const { intent, failure } = entry.record;
      if (leads && intent && ["create", "install", "wipe", "inspect"].includes(intent.kind) && !failure?.retryAt)
        this.slots.occupy(entry);
    }
  }

  #refusal(spend: Spend): Fault | undefined {
    if (!this.leads) return withhold(spend, "This manager does not hold the lease.", second);
    const observing = this.#context.dryRun || this.stored.spec.mode === "Observe";
    return observing ? withhold(spend, "The provider's mode is Observe.", second) : undefined;
  }

  #mayBegin(running: number): boolean {
    const readyAt = this.link?.account.readyAt(running) ?? 0;
    if (readyAt <= this.#context.clock.now()) return this.#context.acting();
    this.#alarm.set(readyAt);
    return false;
  }

  #hasBacklog(): boolean {
    return this.queue.waiting > 0 && (this.link?.account.readyAt(0) ?? 0) <= this.#context.clock.now() + minute;
  }

  #pin(link: Link): PinVerdict {
    let recorded: PinCase["recorded"] = "none";
    for (const { record } of this.#hosts) {
      if (record.serverId !== undefined) recorded = link.account.index.servers.has(record.serverId) ? "seen" : "unseen";
      if (recorded === "seen") break;
    }
    return checkPin({
      hostProvider: this.current,
      accountId: link.account.accountId,
      credential: link.credential,
      recorded,
      approval: this.stored.metadata.annotations?.[approval]?.split(":")[0],
      entropy: this.#verdict?.kind === "accepted" ? this.#verdict.pin.salt : this.#context.entropy(),
    });
  }

  #see(): AccountSight {
    const { link, name } = this;
    const { spec, status } = this.stored;
    if (!this.#context.providers.has(spec.type))
      return unknown("InvalidSpec", `This manager has no provider of type "${spec.type}".`, true);
    if (!link) return unknown("Credentials", `${this.#context.secrets.locate(spec.secretRef.name)} is missing.`, true);
    const { account } = link;
    if (account.fault) return unknownAfter(name, account.fault);
    if (account.listingsTaken < link.firstListing) return connecting;
    this.#verdict = this.#pin(link);
    if (this.#verdict.kind !== "accepted") return unknownWhileRefused(name, this.#verdict);
    // Hosts are bound under a pin only once it is stored.
    return sameData(status?.pinned, this.#verdict.pin) ? { kind: "known", view: account.index } : connecting;
  }

  #look(): void {
    const was = this.sight;
    this.sight = this.#see();
    const same =
      was.kind === "known" ? this.sight.kind === "known" && this.sight.view === was.view : sameData(was, this.sight);
    if (same) return;
    this.#context.wake(this.#hosts);
    this.#context.reviewSoon(this);
    this.#context.accountChanged(this.name);
  }

  #listed(changed: readonly Server[], fault?: Fault): void {
    const { clock, wake, reviewSoon } = this.#context;
    if (fault)
      emit(this.#context, this.stored, {
        type: "Warning",
        minor: true,
        reason: fault.class,
        message: describeFault(fault),
        fault,
      });
    this.#look();
    this.link?.account.index.forgetGone(
      clock.now(),
      () => new Set([...this.#hosts].map(({ record }) => record.serverId)),
    );
    const ids = new Set<string | undefined>(changed.map(({ id }) => id));
    const names = new Set(changed.map(({ mark }) => mark?.host));
    const concerned = (entry: HostEntry): boolean =>
      entry.awaitsListing > 0 ||
      ids.has(entry.status?.serverId) ||
      names.has(entry.name) ||
      (entry.standing?.tone !== "ready" && !entry.needs && !this.queue.has(entry));
    wake([...this.#hosts].filter(concerned));
    reviewSoon(this);
    if (changed.length > 0) this.#context.accountChanged(this.name);
  }
}
