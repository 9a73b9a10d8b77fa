import {
  type Chore,
  type ControlPlaneInput,
  type ControlPlanePlan,
  planControlPlane,
  viewOf,
} from "@hostwright/control-plane";
import {
  type ControlPlaneApi,
  type ControlPlaneView,
  etcdFreshMs,
  inventoryLease,
  type KubeadmSpec,
  memberNamed,
  momentOf,
  type Summary,
  sameData,
} from "@hostwright/core";
import { Alarm } from "../alarm.ts";
import { type Context, emit } from "../context.ts";
import type { ClusterController } from "../controllers/cluster.ts";
import type { HostController } from "../controllers/host.ts";
import { decisionFence } from "../fences.ts";
import { ChoreRunner } from "./chores.ts";
import { clusterHosts, readManifests } from "./input.ts";
import { type Roll, rollOf, Surveyor } from "./surveyor.ts";

/** What workers and pools go by. They are many, so they are woken only when it changes. */
function forWorkers({ goal, offer, held, nextWindow, unfounded, ended }: ControlPlaneView): object {
  return { goal, offer, held, nextWindow, unfounded, ended };
}

/** What a member that is at rest goes by. A newer survey that found the same is nothing to it. */
function forMembers(view: ControlPlaneView, now: number): object {
  if (view.etcd.kind !== "known") return view;
  const due = view.etcd.members.map(({ renewAt = Infinity }) => now >= renewAt);
  return { ...view, etcd: { ...view.etcd, at: undefined }, due };
}

/** A host that is to try again shows its last fault in place of what it waits for. */
function awaitsAnswers({ summary, record, decided }: HostController): boolean {
  const retries = (record.transientError ?? record.failure) !== undefined && decided.needsMemberTurn === true;
  return summary?.reason === "AskingEtcd" || retries;
}

function answering({ etcd }: ControlPlaneView): unknown {
  return etcd.kind === "known" && etcd.members.map(({ id, answers, problem }) => [id, answers, !problem]);
}

/** The control plane of a HostCluster with `kubeadm` at work: it asks the planner, and carries the plan out. */
export class ControlPlaneKeeper {
  readonly #owner: ClusterController;
  readonly #context: Context;
  readonly #startedAt: number;
  readonly #surveyor: Surveyor;
  readonly #chores = new ChoreRunner();
  readonly #alarm: Alarm;
  #spec: KubeadmSpec;
  #view: ControlPlaneView | undefined;
  /** What hosts were last woken for. */
  #told: ControlPlaneView | undefined;
  #toldMembers: object | undefined;
  /** The routine survey that the last review planned. */
  #planned: { readonly at: number; readonly roll: Roll } | undefined;
  #pending = false;
  #changedAt = 0;

  constructor(owner: ClusterController, spec: KubeadmSpec, context: Context) {
    this.#owner = owner;
    this.#spec = spec;
    this.#context = context;
    this.#startedAt = context.clock.now();
    this.#surveyor = new Surveyor(context.clock);
    this.#alarm = new Alarm(context.clock, () => this.#ring());
  }

  get view(): ControlPlaneView {
    this.#view ??= viewOf(this.#input());
    return this.#view;
  }

  /** A routine survey is no work, or the engine would never be idle. */
  get busy(): boolean {
    return this.#chores.working || (this.#surveyor.asking && !this.#surveyor.isCurrent);
  }

  /** Whether it has something left to do inside the cluster. */
  get pending(): boolean {
    return this.#pending;
  }

  get isAnswering(): boolean {
    return this.#surveyor.survey?.kind === "answered";
  }

  respecify(spec: KubeadmSpec): void {
    this.#spec = spec;
    this.#chores.forgetFailures();
    this.outdate();
  }

  /** The cluster has been changed, so nothing more is decided on what was seen before. */
  outdate(): void {
    this.#surveyor.outdate();
    this.#view = undefined;
    this.askSoon();
  }

  /** Something may have changed, such as a member's Node. */
  askSoon(): void {
    this.#surveyor.endedAt = undefined;
    this.#changedAt = this.#context.clock.now();
    this.#context.reviewSoon(this.#owner);
  }

  stop(): void {
    this.#alarm.set();
  }

  #input(): ControlPlaneInput {
    const { catalog, secrets, clock } = this.#context;
    const { stored: cluster, cluster: connection, unopened } = this.#owner;
    const api = connection?.controlPlane;
    const { survey, lastAnswered, troubledSince } = this.#surveyor;
    return {
      cluster,
      spec: this.#spec,
      fleet: catalog,
      hosts: clusterHosts(this.#context, cluster),
      keys: api && { areNew: api.keysAreNew, validUntil: api.authoritiesValidUntil },
      problem: unopened,
      manifests: readManifests(this.#spec, secrets),
      survey,
      lastAnswered,
      troubledSince,
      startedAt: this.#startedAt,
      changedAt: this.#changedAt,
      ...momentOf(clock),
    };
  }

  review(): Pick<ControlPlanePlan, "status"> & { readonly summary: Summary } {
    const { leases, dryRun, controllers } = this.#context;
    const input = this.#input();
    const plan = planControlPlane(input);
    const { view, chores, status, until = Infinity } = plan;
    const members = input.hosts.filter(({ role, nodeName }) => role === "ControlPlane" || memberNamed(view, nodeName));
    const memberHosts = members.flatMap(({ name }) => controllers.Host.get(name) ?? []);
    this.#publish(view, memberHosts);

    const own = dryRun || !leases.holds(inventoryLease) ? [] : chores;
    const trouble = this.#chores.trouble(own, input.now);
    this.#pending = own.length > 0 && trouble?.severity !== "blocked";
    const awaited = memberHosts.some(awaitsAnswers);
    this.#alarm.set(Math.min(until, this.#advance(input, plan, own, awaited)));
    return { status, summary: trouble ?? plan.summary };
  }

  #publish(view: ControlPlaneView, members: readonly HostController[]): void {
    const { wake, catalog, controllers, reviewSoon } = this.#context;
    const told = this.#told;
    this.#view = view;
    this.#told = view;
    const now = this.#context.clock.now();
    const news = forMembers(view, now);
    if (!sameData(told && answering(told), answering(view))) this.#changedAt = now;
    if (!sameData(this.#toldMembers, news)) wake(members);
    else if (!sameData(told, view)) wake(members.filter(({ summary }) => summary?.severity !== "ready"));
    this.#toldMembers = news;
    if (told && sameData(forWorkers(told), forWorkers(view))) return;
    wake(catalog.byCluster.get(this.#owner.name));
    for (const pool of controllers.HostPool.values()) reviewSoon(pool);
  }

  /** Begins the next chore or survey, or says when one is due. */
  #advance(input: ControlPlaneInput, plan: ControlPlanePlan, chores: readonly Chore[], awaited: boolean): number {
    const { cluster } = this.#owner;
    const api = cluster?.controlPlane;
    const { survey, endedAt = -Infinity, asking } = this.#surveyor;
    this.#planned = undefined;
    if (!cluster || !api || asking || this.#chores.working) return Infinity;
    const { now } = input;
    const chore = chores.find((it) => this.#chores.dueAt(it) <= now);
    const fresh = survey !== undefined && now - survey.at <= etcdFreshMs;
    if (chore && fresh) return this.#begin(this.#do(api, chore));
    const at = endedAt + ((chore || awaited) && !fresh ? 100 : plan.surveyEveryMs);
    const roll = rollOf(input.hosts);
    if (now >= at) return this.#begin(this.#surveyor.ask(cluster, api, roll));
    this.#planned = { at, roll };
    return Math.min(at, ...chores.map((it) => this.#chores.dueAt(it)).filter((due) => due > now));
  }

  /** A review follows every survey, so a routine one needs none before it. */
  #ring(): void {
    const { clock, reviewSoon } = this.#context;
    const { cluster } = this.#owner;
    const planned = this.#planned;
    this.#planned = undefined;
    if (!planned || clock.now() < planned.at || !cluster?.controlPlane) reviewSoon(this.#owner);
    else this.#begin(this.#surveyor.ask(cluster, cluster.controlPlane, planned.roll));
  }

  #begin(work: Promise<void>): number {
    const { report, reviewSoon } = this.#context;
    void work
      .catch((error: unknown) => report?.({ kind: "defect", about: this.#owner.stored, error }))
      .then(() => reviewSoon(this.#owner));
    return Infinity;
  }

  async #do(api: ControlPlaneApi, chore: Chore): Promise<void> {
    const { clock, leases } = this.#context;
    const fence = decisionFence(clock, () => leases.holds(inventoryLease));
    const result = await this.#chores.run(api, chore, this.#spec, () => clock.now(), fence);
    if (result.ok)
      emit(this.#context, this.#owner.stored, { type: "Normal", reason: "Updating", message: chore.description });
    this.outdate();
  }
}
