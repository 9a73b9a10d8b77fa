import {
  type AccountSight,
  commonStatus,
  digest,
  faultEvent,
  firmBinding,
  type GuardRecord,
  type HostProvider,
  type HostProviderStatus,
  type HostRecord,
  hasFinalizer,
  holdEvent,
  minute,
  type ObjectKind,
  providerLease,
  recordFormat,
  requestEvent,
  type Server,
  type Spend,
  sameData,
  second,
  wallNow,
} from "@hostwright/core";
import type { Fault } from "@hostwright/errors";
import { Link } from "../accounts/link.ts";
import { approval, Lookout } from "../accounts/lookout.ts";
import { Permits } from "../accounts/permits.ts";
import { ProviderObjects } from "../accounts/provider-objects.ts";
import { connecting, holdOf, orphansOf, providerSummary } from "../accounts/sight.ts";
import { Slots } from "../accounts/slots.ts";
import { Stock } from "../accounts/stock.ts";
import { withhold } from "../accounts/withheld.ts";
import { Alarm } from "../alarm.ts";
import { type Context, emit } from "../context.ts";
import { leaseFence } from "../fences.ts";
import { work } from "../hosts/worker.ts";
import { unseenGraceMs } from "../tracked.ts";
import { WorkQueue } from "../work-queue.ts";
import { reviewAddressPools } from "./address-pool.ts";
import { Controller, specChanged } from "./controller.ts";
import type { HostController } from "./host.ts";
import type { ObjectController } from "./object.ts";
import { reviewPoolsOf } from "./pool.ts";

const requestsAtOnce = 8;
const physicalInFlight = 50;
const orphansListed = 1000;

/** Whether an earlier manager left work under way that takes one of the provider's `maxInFlight`. */
function isInFlight({ state, failure }: HostRecord): boolean {
  if (failure?.retryAt !== undefined) return false;
  if (state.kind === "Disrupting")
    return state.disruption.startedAt !== undefined && state.disruption.sentAt !== undefined;
  return (
    state.kind === "Installing" || state.kind === "Wiping" || (state.kind === "Creating" && state.sent !== undefined)
  );
}

/** A HostProvider at work: its link to the account, its queue, its permits and its status. */
export class ProviderController extends Controller<HostProvider> {
  link: Link | undefined;
  sight: AccountSight = connecting;
  /** Only where the store is a cluster's: the managers of an embedded one share a machine and its clock. */
  tookOverAt: number | undefined;
  readonly queue: WorkQueue<HostController>;
  /** Work on Nodes and in the store, which no pause of the account holds up. */
  readonly localWork: WorkQueue<HostController>;
  readonly objectWork: WorkQueue<ObjectController>;
  readonly slots = new Slots();
  readonly serviceTurns = new Slots(1, ({ decided }) => decided.serviceTurn);
  readonly stock = new Stock();
  readonly permits: Permits;
  readonly objects: ProviderObjects;
  readonly #lookout: Lookout;
  readonly #alarm: Alarm;
  #led = false;
  #term = 0;

  constructor(stored: HostProvider, context: Context) {
    super(stored, context);
    this.permits = new Permits(context, this);
    this.objects = new ProviderObjects(context, this);
    this.#lookout = new Lookout(context, this);
    this.#alarm = new Alarm(context.clock, () => this.pump());
    this.objectWork = new WorkQueue({
      workers: requestsAtOnce / 2,
      work: (object) => object.work(),
      mayBegin: (running) => this.#mayBegin(running),
    });
    this.queue = new WorkQueue({
      workers: requestsAtOnce,
      work: (host) => work(context, host, "provider"),
      mayBegin: (running) => this.#mayBegin(running),
      onProgress: () => this.link?.account.reschedule(),
    });
    this.localWork = new WorkQueue({
      workers: 16,
      work: (host) => work(context, host, "local"),
      mayBegin: context.acting,
    });
  }

  mayAct(): boolean {
    return this.leads;
  }

  get leads(): boolean {
    return this.context.leases.holds(providerLease(this.name));
  }

  override get busy(): boolean {
    const listing = this.leads && (this.sight === connecting || (this.sight.kind === "known" && this.objects.awaited));
    return (
      listing ||
      [this.queue, this.localWork, this.objectWork].some(({ idle }) => !idle) ||
      this.permits.busy ||
      super.busy
    );
  }

  get progress(): Controller["progress"] {
    const severity = this.summary?.severity ?? "unknown";
    return severity === "unknown" ? "working" : severity === "ready" ? "converged" : "blocked";
  }

  get #hosts(): ReadonlySet<HostController> {
    return this.context.catalog.byProvider.get(this.name);
  }

  changed(was: HostProvider | undefined): void {
    this.context.catalog.hostProviders.set(this.name, this.stored);
    this.context.reviewSoon(this);
    if (specChanged(was, this.stored)) this.#refileDependants();
  }

  gone(): void {
    this.context.catalog.hostProviders.delete(this.name);
    this.#refileDependants();
  }

  #refileDependants(): void {
    this.context.reconnectSoon();
    for (const host of [...this.#hosts]) host.file();
    this.#reviewDependants();
  }

  #reviewDependants(): void {
    reviewPoolsOf(this.context, this.name);
    reviewAddressPools(this.context);
    for (const object of this.objects.controllers) this.context.reviewSoon(object);
  }

  override usesSecret(name: string): boolean {
    return this.stored.spec.secretRef.name === name;
  }

  override pump(): void {
    this.queue.pump();
    this.localWork.pump();
    this.objectWork.pump();
  }

  override async drain(): Promise<void> {
    await Promise.all([this.queue.drain(), this.localWork.drain(), this.objectWork.drain()]);
  }

  override async close(): Promise<void> {
    await Promise.all([super.close(), this.#disconnect()]);
  }

  override reconnect(): void {
    const { providers, secrets } = this.context;
    const { spec, metadata } = this.stored;
    const { leads } = this;
    if (leads !== this.#led) this.#changeHands(leads);
    const provider = providers.get(spec.type);
    const secret = leads ? secrets.get(spec.secretRef.name) : undefined;
    if (this.link && this.link.secret === secret && this.link.generation === metadata.generation) return;

    void this.#disconnect();
    this.slots.limit = spec.maxInFlight ?? (provider?.kind === "physical" ? physicalInFlight : Infinity);
    if (provider && secret) {
      const term = this.#term;
      const owner = {
        // A lease that was lost and won again has been another manager's meanwhile.
        fence: leaseFence(() => this.leads && this.#term === term),
        refusal: (spend: Spend) => this.#refusal(spend),
        hasBacklog: () => this.#hasBacklog(),
        listed: (changed: readonly Server[], failure?: Fault) => this.#listed(changed, failure),
        needsObjects: (kind: ObjectKind) => this.objects.needs(kind),
        objectsListed: (kind: ObjectKind, failure?: Fault) => this.#objectsListed(kind, failure),
      };
      this.link = new Link(this.context, this.context.accounts, this.stored, { provider, secret, owner });
      const lockout = this.status?.lockout;
      if (lockout?.credential === this.#lockoutKey()) this.link.account.lockOut(lockout.fault, lockout.until);
    }
    for (const entry of this.#hosts) entry.awaitsListing = 0;
    this.#look();
    this.context.wake(this.#hosts);
  }

  async #disconnect(): Promise<void> {
    const { link } = this;
    this.link = undefined;
    this.#lookout.verdict = undefined;
    this.#alarm.set();
    this.permits.stop();
    await link?.close(Promise.all([this.queue.drain(), this.objectWork.drain()]));
  }

  async saveGuard(guard: GuardRecord): Promise<boolean> {
    const before = this.#statusWith({});
    const { epoch } = this;
    this.report({ ...before, guard }, 0);
    const saved = await this.save();
    // Somebody else's status has replaced the one with these counts.
    if (saved || epoch !== this.epoch) return epoch === this.epoch;
    this.report(before, second);
    return false;
  }

  review(): void {
    const { catalog, clock, store } = this.context;
    const pools = [...catalog.pools.values()].filter(({ spec }) => spec.template.spec.provider === this.name);
    const needed =
      pools.some(hasFinalizer) ||
      [...this.#hosts, ...this.objects.controllers].some(({ stored }) => hasFinalizer(stored));
    this.keepFinalizer(needed, this.leads);
    if (!this.leads) return;
    this.#look();
    const summary = providerSummary(this.sight, this.stored);
    if (summary.severity === "blocked" && this.summary?.reason !== summary.reason)
      store.emit(this.stored, { type: "Warning", reason: summary.reason, message: summary.message });
    this.summarize(summary);

    const index = this.sight.kind === "known" ? this.link?.account.index : undefined;
    if (summary.reason === connecting.reason && this.#lookout.verdict === undefined) return;
    const orphans = index && orphansOf(index, this.stored, catalog);
    this.#recordHold();
    const status = this.#statusWith({
      ...(summary.reason !== connecting.reason && commonStatus(this.#shown(), summary, wallNow(clock))),
      ...(orphans && {
        orphanCount: orphans.length,
        orphans: orphans.length > 0 ? orphans.slice(0, orphansListed) : undefined,
      }),
      ...(this.#lookout.verdict?.kind === "accepted" && { pinned: this.#lookout.verdict.pin }),
      hold: holdOf(this.#lookout.verdict),
      lockout: this.#lockout(),
    });
    const passing =
      summary.severity === "unknown" &&
      summary.reason !== connecting.reason &&
      this.stored.status?.conditions !== undefined;
    this.report(status, passing ? unseenGraceMs : 0);
    if (!index) return;
    if (this.stored.metadata.annotations?.[approval] !== undefined)
      void store.annotate(this.stored, { [approval]: null });
    this.permits.judge(index, this.localWork.idle);
  }

  /** Puts into the history a hold that the status lacks yet, or the approval that ends the one which it has. */
  #recordHold(): void {
    const [was, hold] = [this.status?.hold, holdOf(this.#lookout.verdict)];
    const request = this.stored.metadata.annotations?.[approval];
    if (hold && hold.id !== was?.id) emit(this.context, this.stored, { ...holdEvent(hold, undefined), minor: true });
    if (was && !hold && request?.split(":")[0] === was.id)
      emit(this.context, this.stored, requestEvent("approve", request, undefined, was));
  }

  /** A failure that passes before it is stored leaves no trace in the conditions. */
  #shown(): HostProvider {
    return this.summary?.severity === "ready" && this.stored.status?.conditions?.[0]?.status === "True"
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
    this.#term++;
    this.tookOverAt = !this.context.store.atomicApply ? this.context.clock.now() : undefined;
    this.summary = undefined;
    this.slots.clear();
    this.serviceTurns.clear();
    this.discard();
    for (const object of this.objects.controllers) object.forgetDecision();
    for (const entry of this.#hosts) {
      entry.forgetDecision();
      if (leads && isInFlight(entry.record)) this.slots.occupy(entry);
    }
  }

  #refusal(spend: Spend): Fault | undefined {
    if (!this.leads) return withhold(spend, "This manager does not hold the lease.", second);
    const observing = this.context.dryRun || this.stored.spec.mode === "Observe";
    return observing ? withhold(spend, "The provider's mode is Observe.", second) : undefined;
  }

  #mayBegin(running: number): boolean {
    const readyAt = this.link?.account.readyAt(running) ?? 0;
    if (readyAt <= this.context.clock.now()) return this.context.acting();
    this.#alarm.set(readyAt);
    return false;
  }

  #hasBacklog(): boolean {
    return this.queue.waiting > 0 && (this.link?.account.readyAt(0) ?? 0) <= this.context.clock.now() + minute;
  }

  #look(): void {
    const was = this.sight;
    this.sight = this.#lookout.see();
    const same =
      was.kind === "known" ? this.sight.kind === "known" && this.sight.view === was.view : sameData(was, this.sight);
    if (same) return;
    this.context.wake(this.#hosts);
    this.context.reviewSoon(this);
    this.#reviewDependants();
  }

  #tellOf(fault: Fault | undefined): void {
    if (fault) emit(this.context, this.stored, { ...faultEvent(fault), minor: true });
  }

  #objectsListed(kind: ObjectKind, fault?: Fault): void {
    this.#tellOf(fault);
    this.#look();
    this.objects.listed(kind);
    if (kind === "HostPlacementGroup") reviewPoolsOf(this.context, this.name);
  }

  #listed(changed: readonly Server[], fault?: Fault): void {
    const { clock, wake, reviewSoon } = this.context;
    this.#tellOf(fault);
    this.#look();
    this.link?.account.index.forgetGone(
      clock.now(),
      () => new Set([...this.#hosts].map(({ record }) => firmBinding(record.state)?.serverId)),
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
        !this.queue.has(entry));
    wake([...this.#hosts].filter(concerned));
    reviewSoon(this);
    if (changed.length > 0) this.#reviewDependants();
    else reviewAddressPools(this.context);
  }
}
