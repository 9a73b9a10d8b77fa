import {
  type Answered,
  type Answers,
  type ClusterHost,
  following,
  isSound,
  membersIn,
  type Survey,
} from "@hostwright/control-plane";
import type { Clock, Cluster, ControlPlaneApi } from "@hostwright/core";
import { describeFault } from "@hostwright/errors";

/** Which Nodes are asked beside those that are labelled as members, and which may have been removed. */
export interface Roll {
  readonly members: ReadonlySet<string>;
  readonly gone: ReadonlySet<string>;
}

export function rollOf(hosts: readonly ClusterHost[]): Roll {
  const namesOf = (some: readonly ClusterHost[]): Set<string> => new Set(some.map(({ nodeName }) => nodeName));
  return {
    members: namesOf(hosts.filter(({ role }) => role === "ControlPlane")),
    gone: namesOf(hosts.filter(({ record: { state } }) => state.kind === "Disrupting" && state.disruption.leftEtcd)),
  };
}

async function askNode(api: ControlPlaneApi, name: string): Promise<[string, Answers]> {
  const [etcd, apiServer] = await Promise.all([api.askEtcd(name), api.askApiServer(name)]);
  return [name, { etcd, apiServer }];
}

/** Gives nothing where the API answers and its Nodes are not listed yet. */
async function takeSurvey(cluster: Cluster, api: ControlPlaneApi, roll: Roll, at: number): Promise<Survey | undefined> {
  const settings = await api.readSettings();
  const nodes = cluster.nodes?.();
  if (!settings.ok) return { kind: "unreachable", at, problem: describeFault(settings.fault) };
  if (!nodes) return undefined;
  const names = nodes.flatMap(({ name, controlPlane }) => (controlPlane || roll.members.has(name) ? name : []));
  const askAll = (some: readonly string[]): Promise<[string, Answers][]> =>
    Promise.all(some.map((name) => askNode(api, name)));
  const staying = await askAll(names.filter((name) => !roll.gone.has(name)));
  // One that has been removed would only be waited for. If its removal has failed, it still counts for the quorum.
  const listed = membersIn(new Map(staying));
  const left = names.filter((name) => roll.gone.has(name) && (listed?.some((it) => it.name === name) ?? true));
  const answers = new Map([...staying, ...(await askAll(left))]);
  return { kind: "answered", at, settings: settings.value, nodes, answers };
}

/** Asks a control plane how it is, one round at a time, and keeps the newest answers. */
export class Surveyor {
  survey: Survey | undefined;
  lastAnswered: Answered | undefined;
  troubledSince: number | undefined;
  /** When the last round ended. Undefined while one is due at once. */
  endedAt: number | undefined;
  asking = false;
  readonly #clock: Clock;
  #changes = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Whether the newest answers were given after everything that this manager knows to have changed. */
  get isCurrent(): boolean {
    return this.survey !== undefined && this.survey.at > -Infinity;
  }

  /** Something has changed the cluster. What was seen is still shown, and nothing more is done on its word. */
  outdate(): void {
    this.#changes++;
    this.endedAt = undefined;
    if (this.survey) this.survey = { ...this.survey, at: -Infinity };
  }

  async ask(cluster: Cluster, api: ControlPlaneApi, roll: Roll): Promise<void> {
    const changes = this.#changes;
    this.asking = true;
    const survey = await takeSurvey(cluster, api, roll, this.#clock.now()).finally(() => {
      this.asking = false;
      if (changes === this.#changes) this.endedAt = this.#clock.now();
    });
    if (!survey || changes !== this.#changes) return;
    this.survey = following(this.survey, survey);
    if (this.survey.kind === "answered") this.lastAnswered = this.survey;
    this.troubledSince = isSound(survey) ? undefined : (this.troubledSince ?? survey.at);
  }
}
