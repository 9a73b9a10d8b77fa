import {
  type CloudObject,
  concludeObject,
  decideObject,
  type Host,
  type HostEvent,
  hasFinalizer,
  holderOf,
  inventoryLease,
  isRemoved,
  isUsable,
  keyOf,
  keyOfDeletion,
  minute,
  momentOf,
  type ObjectAction,
  type ObjectAttempt,
  type ObjectDecision,
  type ObjectInput,
  type ObjectPurpose,
  type ObjectRecord,
  type ObjectResource,
  objectRecordOf,
  providerLease,
  sameData,
  second,
} from "@hostwright/core";
import { fault, messageOf } from "@hostwright/errors";
import { connecting } from "../accounts/sight.ts";
import { Alarm } from "../alarm.ts";
import { emit, objectControllers } from "../context.ts";
import { decisionFence } from "../fences.ts";
import { afterWrite } from "../hosts/perform.ts";
import { atProvider, type Performed, type Request } from "../objects/perform.ts";
import { Controller, specChanged } from "./controller.ts";
import { reviewPoolsOf } from "./pool.ts";
import type { ProviderController } from "./provider.ts";

function isRequest(action: ObjectAction): action is Request {
  return action.kind !== "finalizer" && action.kind !== "clearRequests" && action.kind !== "remove";
}

/** A network, firewall, placement group or load balancer at work. */
export class ObjectController extends Controller<ObjectResource> {
  purpose: ObjectPurpose | undefined;
  found: CloudObject | undefined;
  readonly #alarm = new Alarm(this.context.clock, () => this.context.reviewSoon(this));
  #acting: Promise<void> | undefined;
  #obstacle: ObjectInput["obstacle"];
  /** Its last action shows only in a listing that begins after this time. */
  #awaitsListing: number | undefined;
  #waitsForOthers = false;

  get record(): ObjectRecord {
    return objectRecordOf(this.current);
  }

  get providerName(): string {
    return holderOf(this.current);
  }

  get #provider(): ProviderController | undefined {
    return this.context.controllers.HostProvider.get(this.providerName);
  }

  override get busy(): boolean {
    return this.#acting !== undefined || super.busy;
  }

  get progress(): Controller["progress"] {
    const severity = this.#awaitsListing === undefined ? this.summary?.severity : undefined;
    if (severity === "ready") return "converged";
    return severity === "blocked" || (severity && this.#waitsForOthers) ? "blocked" : "working";
  }

  mayAct(): boolean {
    const { leases, removal } = this.context;
    if (this.closed) return false;
    if (isRemoved(this.stored) && (!this.#provider || removal() === "retain")) return true;
    return leases.holds(this.#provider ? providerLease(this.providerName) : inventoryLease);
  }

  changed(was: ObjectResource | undefined): void {
    const { stored } = this;
    const { catalog, reviewSoon, wake } = this.context;
    catalog.objects.set(keyOf(stored), stored);
    reviewSoon(this);
    if (specChanged(was, stored)) this.#obstacle = undefined;
    const rebound = !was || was.status?.id !== stored.status?.id || isUsable(was) !== isUsable(stored);
    if (rebound || specChanged(was, stored) || hasFinalizer(was) !== hasFinalizer(stored)) this.#wakeDependants();
    wake(catalog.waitingForObjects);
    if (stored.kind === "HostLoadBalancer")
      for (const cluster of this.context.controllers.HostCluster.values()) reviewSoon(cluster);
    if (!sameData(was?.status?.conditions, stored.status?.conditions)) this.#reviewBalancers();
  }

  gone(): void {
    if (!this.#acting) this.callOffUnless(undefined);
    this.context.catalog.objects.delete(keyOf(this.stored));
    this.#wakeDependants();
    this.context.wake(this.context.catalog.waitingForObjects);
  }

  #wakeDependants(): void {
    const { catalog, reviewSoon, wake } = this.context;
    wake(catalog.byUse.get(keyOf(this.stored)));
    reviewSoon(this.#provider);
    reviewPoolsOf(this.context, this.providerName);
    for (const other of objectControllers(this.context))
      if (isRemoved(other.stored) || other.stored.spec.adopt) reviewSoon(other);
    this.#reviewBalancers();
  }

  #reviewBalancers(): void {
    for (const balancer of this.context.controllers.HostLoadBalancer.values()) this.context.reviewSoon(balancer);
  }

  override async drain(): Promise<void> {
    await this.#acting;
  }

  override async close(): Promise<void> {
    this.#alarm.set();
    await super.close();
  }

  /** For when another manager has had the object, or is about to. */
  forgetDecision(): void {
    this.discard();
    this.summary = undefined;
    this.purpose = undefined;
    this.found = undefined;
    this.#awaitsListing = undefined;
  }

  review(): void {
    const action = this.#decide()?.attempt?.action;
    if (!action) return;
    if (isRequest(action)) this.#provider?.objectWork.add(this);
    else void this.work();
  }

  /** Carries out one action. It decides afresh, since the object may have waited in a queue. */
  async work(): Promise<void> {
    const decision = this.#decide();
    if (!decision?.attempt) return;
    this.#acting = this.#carryOut(decision, decision.attempt);
    await this.#acting;
    this.#acting = undefined;
    this.context.reviewSoon(this);
  }

  #input(): ObjectInput {
    const { catalog, clock, entropy, removal, store } = this.context;
    const resource = this.current;
    const provider = this.#provider?.leads ? this.#provider : undefined;
    const hosts: Host[] =
      resource.kind === "HostLoadBalancer" ? catalog.targetsOf(resource).map(({ current }) => current) : [];
    return {
      resource,
      record: this.record,
      fleet: catalog,
      servers: provider?.sight ?? connecting,
      objects: provider?.objects.sightOf(resource.kind) ?? connecting,
      users: isRemoved(resource) || resource.kind === "HostPlacementGroup" ? catalog.usersOf(resource) : [],
      hosts,
      removal: removal(),
      obstacle: this.#obstacle,
      credential: provider?.link?.credential,
      atomicApply: store.atomicApply,
      tookOverAt: provider?.tookOverAt,
      ...momentOf(clock),
      entropy: entropy(),
    };
  }

  /** Gives no attempt that a dry run may not make. */
  #decide(): ObjectDecision | undefined {
    if (this.#acting || !this.mayAct()) return undefined;
    const input = this.#input();
    const { objects, now } = input;
    if (objects.kind === "known" && objects.view.listedAt <= (this.#awaitsListing ?? -Infinity)) return undefined;
    this.#awaitsListing = undefined;
    try {
      const decision = decideObject(input);
      this.#takeIn(decision);
      this.found = decision.context?.found?.object;
      const action = decision.attempt?.action;
      const withheld = this.context.dryRun && action && isRequest(action) && action.kind !== "read";
      return withheld ? undefined : decision;
    } catch (error) {
      this.context.report?.({ kind: "defect", about: this.stored, error });
      const message = "Hostwright could not decide what to do with this object. The manager's log has the cause.";
      this.summarize({ severity: "blocked", reason: "InternalError", message });
      this.#alarm.set(now + minute);
      return undefined;
    }
  }

  #takeIn({ summary, status, events, purpose, until, listingAt, waitsForOthers = false }: ObjectDecision): void {
    const { stored } = this;
    const showAt = this.showsAt(summary);
    for (const event of events) this.#emit(event);
    this.callOffUnless(keyOfDeletion(this.current));
    this.summarize(summary);
    this.purpose = purpose;
    this.#waitsForOthers = waitsForOthers;
    this.#alarm.set(Math.min(until ?? Infinity, showAt ?? Infinity));
    if (listingAt !== undefined) this.#provider?.link?.objects(stored.kind).want(listingAt);
    // Hosts wait for these two to be stored.
    const awaited =
      !sameData(status.withdrawn, stored.status?.withdrawn) || isUsable({ ...stored, status }) !== isUsable(stored);
    const shown = showAt === undefined ? status : { ...status, conditions: stored.status?.conditions };
    this.report(shown, summary.severity === "working" && !awaited ? second : 0);
  }

  #emit(event: HostEvent): void {
    emit(this.context, this.stored, event);
  }

  #keep(record: ObjectRecord, delayMs: number): void {
    this.report({ observedGeneration: -1, ...this.status, record }, delayMs);
  }

  async #carryOut(decision: ObjectDecision, attempt: ObjectAttempt): Promise<void> {
    const { clock, report } = this.context;
    const { epoch } = this;
    const { action } = attempt;
    const refusal = await this.#begin(decision, attempt);
    const outcome = refusal ?? (await this.#perform(action, decision));
    const now = clock.now();
    this.#obstacle =
      outcome.kind === "waiting" ? { message: outcome.message, until: now + outcome.retryMs } : undefined;
    report?.({ kind: "action", provider: this.providerName, action: action.kind, outcome: outcome.kind });
    // A create that was refused for its name may have met one that the listing does not show yet.
    if (outcome.unconfirmed || (outcome.kind === "failed" && action.kind === "create")) {
      this.#awaitsListing = now;
      this.#provider?.link?.objects(this.stored.kind).want(now + second);
    }
    if (attempt.happening && !refusal) this.answered(outcome);
    if (refusal || this.closed || this.epoch !== epoch || !isRequest(action)) return;
    const { record, event } = concludeObject(this.#input(), decision.record, attempt, outcome);
    if (event) this.#emit(event);
    this.#keep(record, action.kind === "create" ? 0 : second);
  }

  /** The intent is stored first. Returns why the action cannot begin, if it cannot. */
  async #begin(
    { record }: ObjectDecision,
    { action, before, happening }: ObjectAttempt,
  ): Promise<Performed | undefined> {
    if (action.kind === "read" || action.kind === "finalizer" || action.kind === "remove") return undefined;
    const { epoch, stored, context } = this;
    if (!context.store.isCurrent())
      return { kind: "waiting", message: "The view of the store is out of date.", retryMs: second };
    const fence = decisionFence(context.clock, () => this.mayAct());
    const withheld = action.kind === "delete" && context.disruptionsWait();
    if (withheld) return { kind: "waiting", message: withheld, retryMs: second };
    const told = happening && (await this.announce(happening));
    if (told && (told.kind !== "saved" || this.epoch !== epoch))
      return afterWrite(told.kind === "saved" ? { kind: "stale" } : told);
    if (before) this.#keep({ ...record, ...before }, 0);
    const essentials = ({ state, removal, declared, requests }: ObjectRecord): object => ({
      state,
      removal,
      declared,
      requests,
    });
    const saved = sameData(essentials(this.record), essentials(objectRecordOf(stored))) || (await this.save());
    if (saved && this.epoch === epoch && !specChanged(stored, this.stored) && !fence()) return undefined;
    if (before && this.epoch === epoch) this.#keep(record, 0);
    const { problem } = context.writer;
    return afterWrite(problem === undefined ? { kind: "stale" } : { kind: "failed", message: problem });
  }

  /** It never rejects: a defect in a provider is an outcome that is not known. */
  async #perform(action: ObjectAction, decision: ObjectDecision): Promise<Performed> {
    const { store, report } = this.context;
    const link = this.#provider?.link;
    try {
      if (action.kind === "finalizer") return afterWrite(await store.setFinalizer(this.stored, action.present));
      if (action.kind === "remove") return afterWrite(await store.remove(this.stored));
      if (action.kind === "clearRequests")
        return afterWrite(
          await store.annotate(this.stored, Object.fromEntries(action.annotations.map((key) => [key, null]))),
        );
      if (!link) return { kind: "waiting", message: "The account is not connected.", retryMs: second };
      return await atProvider(this.context, link, this.stored.kind, action, decision.context);
    } catch (error) {
      report?.({ kind: "defect", about: this.stored, error });
      return { kind: "failed", fault: fault("OutcomeUnknown", action.kind, messageOf(error)) };
    }
  }
}
