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
  type Summary,
  sameData,
} from "@hostwright/core";
import { Alarm } from "../alarm.ts";
import { type Context, emit } from "../context.ts";
import type { ClusterController } from "../controllers/cluster.ts";
import type { HostController } from "../controllers/host.ts";
import { ChoreRunner } from "./chores.ts";
import { clusterHost, readManifests } from "./input.ts";
import { Surveyor } from "./surveyor.ts";

/** What workers and pools go by. They are many, so they are woken only when it changes. */
function forWorkers({ goal, offer, held }: ControlPlaneView): object {
  return { goal, offer, held };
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
  #pending = false;
  #changedAt = 0;

  constructor(owner: ClusterController, spec: KubeadmSpec, context: Context) {
    this.#owner = owner;
    this.#spec = spec;
    this.#context = context;
    this.#startedAt = context.clock.now();
    this.#surveyor = new Surveyor(context.clock);
    this.#alarm = new Alarm(context.clock, () => context.reviewSoon(owner));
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
    const { stored: cluster, name, cluster: connection, unopened } = this.#owner;
    const api = connection?.controlPlane;
    const { survey, lastAnswered, troubledSince } = this.#surveyor;
    return {
      cluster,
      spec: this.#spec,
      fleet: catalog,
      hosts: [...catalog.byCluster.get(name)].map((host) => clusterHost(this.#context, host, name)),
      keys: api && { areNew: api.keysAreNew, validUntil: api.authoritiesValidUntil },
      problem: unopened,
      manifests: readManifests(this.#spec, secrets),
      survey,
      lastAnswered,
      troubledSince,
      startedAt: this.#startedAt,
      changedAt: this.#changedAt,
      now: clock.now(),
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
    const awaited = memberHosts.some(({ summary }) => summary?.reason === "AskingEtcd");
    this.#alarm.set(Math.min(until, this.#advance(input, plan, own, awaited)));
    return { status, summary: trouble ?? plan.summary };
  }

  #publish(view: ControlPlaneView, members: readonly HostController[]): void {
    const { wake, catalog, controllers, reviewSoon } = this.#context;
    const told = this.#told;
    this.#view = view;
    this.#told = view;
    if (!sameData(told && answering(told), answering(view))) this.#changedAt = this.#context.clock.now();
    if (!sameData(told, view)) wake(members);
    if (told && sameData(forWorkers(told), forWorkers(view))) return;
    wake(catalog.byCluster.get(this.#owner.name));
    for (const pool of controllers.HostPool.values()) reviewSoon(pool);
  }

  /** Begins the next chore or survey, or says when one is due. */
  #advance(input: ControlPlaneInput, plan: ControlPlanePlan, chores: readonly Chore[], awaited: boolean): number {
    const { cluster } = this.#owner;
    const api = cluster?.controlPlane;
    const { survey, endedAt = -Infinity, asking } = this.#surveyor;
    if (!cluster || !api || asking || this.#chores.working) return Infinity;
    const { now } = input;
    const chore = chores.find((it) => this.#chores.dueAt(it) <= now);
    const fresh = survey !== undefined && now - survey.at <= etcdFreshMs;
    if (chore && fresh) return this.#begin(this.#do(api, chore));
    const surveyAt = endedAt + ((chore || awaited) && !fresh ? 100 : plan.surveyEveryMs);
    if (now < surveyAt)
      return Math.min(surveyAt, ...chores.map((it) => this.#chores.dueAt(it)).filter((at) => at > now));
    const namesOf = (hosts: ControlPlaneInput["hosts"]): Set<string> => new Set(hosts.map(({ nodeName }) => nodeName));
    const members = namesOf(input.hosts.filter(({ role }) => role === "ControlPlane"));
    // One that has been removed would only be waited for.
    const gone = namesOf(
      input.hosts.filter(({ record: { state } }) => state.kind === "Disrupting" && state.disruption.leftEtcd),
    );
    return this.#begin(this.#surveyor.ask(cluster, api, { members, gone }));
  }

  #begin(work: Promise<void>): number {
    const { report, reviewSoon } = this.#context;
    void work
      .catch((error: unknown) => report?.({ kind: "defect", about: this.#owner.stored, error }))
      .then(() => reviewSoon(this.#owner));
    return Infinity;
  }

  async #do(api: ControlPlaneApi, chore: Chore): Promise<void> {
    const result = await this.#chores.run(api, chore, () => this.#context.clock.now());
    if (result.ok)
      emit(this.#context, this.#owner.stored, { type: "Normal", reason: "Updating", message: chore.description });
    this.outdate();
  }
}
