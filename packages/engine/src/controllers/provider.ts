import {
  type AccountSight,
  type GuardRecord,
  type HostProvider,
  hasFinalizer,
  providerLease,
  sameData,
  second,
} from "@hostwright/core";
import { Link } from "../accounts/link.ts";
import { approval, Lookout } from "../accounts/lookout.ts";
import { Orphans } from "../accounts/orphans.ts";
import { Permits } from "../accounts/permits.ts";
import { ProviderObjects } from "../accounts/provider-objects.ts";
import { ProviderStatus } from "../accounts/provider-status.ts";
import { connecting, providerSummary } from "../accounts/sight.ts";
import { isInFlight, Slots } from "../accounts/slots.ts";
import { Stock } from "../accounts/stock.ts";
import { Tenancy } from "../accounts/tenancy.ts";
import { Alarm } from "../alarm.ts";
import type { Context } from "../context.ts";
import { work } from "../hosts/worker.ts";
import { WorkQueue } from "../work-queue.ts";
import { reviewAddressPools } from "./address-pool.ts";
import { Controller, specChanged } from "./controller.ts";
import type { HostController } from "./host.ts";
import type { ObjectController } from "./object.ts";
import { reviewPoolsOf } from "./pool.ts";

const requestsAtOnce = 8;
const physicalInFlight = 50;

/** A HostProvider at work: it follows its lease and its secret, and runs its queues. */
export class ProviderController extends Controller<HostProvider> {
  link: Link | undefined;
  /** Grows whenever the lease is won or lost. */
  term = 0;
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
  readonly orphans: Orphans;
  readonly #lookout: Lookout;
  readonly #status: ProviderStatus;
  readonly #alarm: Alarm;
  #led = false;

  constructor(stored: HostProvider, context: Context) {
    super(stored, context);
    this.permits = new Permits(context, this);
    this.objects = new ProviderObjects(context, this);
    this.orphans = new Orphans(context, this, (running) => this.#mayBegin(running));
    this.#status = new ProviderStatus(context, this);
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
    return listing || this.#queues.some(({ idle }) => !idle) || this.permits.busy || super.busy;
  }

  get #queues(): Pick<WorkQueue<unknown>, "idle" | "pump" | "drain">[] {
    return [this.queue, this.localWork, this.objectWork, this.orphans.queue];
  }

  get progress(): Controller["progress"] {
    const severity = this.summary?.severity ?? "unknown";
    return severity === "unknown" ? "working" : severity === "ready" ? "converged" : "blocked";
  }

  get hosts(): ReadonlySet<HostController> {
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
    for (const host of [...this.hosts]) host.file();
    this.reviewDependants();
  }

  reviewDependants(): void {
    reviewPoolsOf(this.context, this.name);
    reviewAddressPools(this.context);
    for (const object of this.objects.controllers) this.context.reviewSoon(object);
  }

  override usesSecret(name: string): boolean {
    return this.stored.spec.secretRef.name === name;
  }

  override pump(): void {
    for (const queue of this.#queues) queue.pump();
  }

  override async drain(): Promise<void> {
    await Promise.all(this.#queues.map((queue) => queue.drain()));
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
      const owner = new Tenancy(this.context, this);
      this.link = new Link(this.context, this.context.accounts, this.stored, { provider, secret, owner });
      this.#status.restoreLockout(this.link);
    }
    for (const entry of this.hosts) entry.awaitsListing = 0;
    this.look();
    this.context.wake(this.hosts);
  }

  async #disconnect(): Promise<void> {
    const { link } = this;
    this.link = undefined;
    this.#lookout.verdict = undefined;
    this.#alarm.set();
    this.permits.stop();
    await link?.close(Promise.all([this.queue.drain(), this.objectWork.drain(), this.orphans.queue.drain()]));
  }

  async saveGuard(guard: GuardRecord): Promise<boolean> {
    const before = this.#status.with({});
    const { epoch } = this;
    this.report({ ...before, guard }, 0);
    const saved = await this.save();
    // Somebody else's status has replaced the one with these counts.
    if (saved || epoch !== this.epoch) return epoch === this.epoch;
    this.report(before, second);
    return false;
  }

  review(): void {
    const { catalog, store } = this.context;
    const pools = [...catalog.pools.values()].filter(({ spec }) => spec.template.spec.provider === this.name);
    const needed =
      pools.some(hasFinalizer) ||
      [...this.hosts, ...this.objects.controllers].some(({ stored }) => hasFinalizer(stored));
    this.keepFinalizer(needed, this.leads);
    if (!this.leads) return;
    this.look();
    const summary = providerSummary(this.sight, this.stored);
    if (summary.severity === "blocked" && this.summary?.reason !== summary.reason)
      store.emit(this.stored, { type: "Warning", reason: summary.reason, message: summary.message });
    this.summarize(summary);

    const index = this.sight.kind === "known" ? this.link?.account.index : undefined;
    if (summary.reason === connecting.reason && this.#lookout.verdict === undefined) return;
    this.#status.report(summary, this.#lookout.verdict, index);
    if (!index) return;
    if (this.stored.metadata.annotations?.[approval] !== undefined)
      void store.annotate(this.stored, { [approval]: null });
    this.orphans.review(index);
    this.permits.judge(index, this.localWork.idle);
  }

  #changeHands(leads: boolean): void {
    this.#led = leads;
    this.term++;
    this.tookOverAt = !this.context.store.atomicApply ? this.context.clock.now() : undefined;
    this.summary = undefined;
    this.slots.clear();
    this.serviceTurns.clear();
    this.discard();
    for (const object of this.objects.controllers) object.forgetDecision();
    for (const entry of this.hosts) {
      entry.forgetDecision();
      if (leads && isInFlight(entry.record)) this.slots.occupy(entry);
    }
  }

  #mayBegin(running: number): boolean {
    const readyAt = this.link?.account.readyAt(running) ?? 0;
    if (readyAt <= this.context.clock.now()) return this.context.acting();
    this.#alarm.set(readyAt);
    return false;
  }

  /** Takes in what the account shows now. */
  look(): void {
    const was = this.sight;
    this.sight = this.#lookout.see();
    const same =
      was.kind === "known" ? this.sight.kind === "known" && this.sight.view === was.view : sameData(was, this.sight);
    if (same) return;
    this.context.wake(this.hosts);
    this.context.reviewSoon(this);
    this.reviewDependants();
  }
}
