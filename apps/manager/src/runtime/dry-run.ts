import {
  Draft,
  type Entry,
  formatDuration,
  inventoryLease,
  keyOf,
  type Leases,
  LocalStore,
  objectRecordOf,
  poolLabel,
  providerLease,
  type Resource,
  recordOf,
  requestPrefix,
  second,
  sourceAnnotation,
  type Written,
} from "@hostwright/core";
import {
  type AccountState,
  Engine,
  type HostView,
  type ObjectView,
  type Overview,
  type Ports,
} from "@hostwright/engine";
import { messageOf } from "@hostwright/errors";

/** What a dry run shares with a manager. It has a store and leases of its own. */
export type DryPorts = Omit<Ports, "store" | "leases" | "dryRun" | "report">;

export interface DryCase {
  /** The stored objects. They are copied, and never written back. */
  readonly stored: readonly Resource[];
  /** Whether they are a cluster's, which can also hold objects that are no part of the inventory. */
  readonly inCluster?: boolean;
  /** A revision to apply to the copy. */
  readonly revision?: readonly Resource[];
  /** The one HostProvider to look at. Default: all. */
  readonly provider?: string;
  readonly timeoutMs: number;
}

/** What the engine had decided when it came to the first thing that it may not do. */
export interface Rehearsal {
  readonly hosts: readonly HostView[];
  readonly objects: readonly ObjectView[];
  /** Everything but Hosts. */
  readonly others: ReturnType<Overview["others"]>;
  readonly accounts: readonly AccountState[];
}

const pollMs = 10;
/** A cluster that is down looks the same as one that is slow to list its Nodes. */
const clusterPatienceMs = 5 * second;
const appliers = [
  sourceAnnotation,
  "kustomize.toolkit.fluxcd.io/name",
  "argocd.argoproj.io/tracking-id",
  "app.kubernetes.io/instance",
];

/** An object is pruned by whoever applied it from Git: this manager, Flux or Argo CD. */
function entryOf(resource: Resource, inCluster: boolean): Entry {
  const { labels = {}, annotations = {} } = resource.metadata;
  const fromGit = !inCluster || appliers.some((key) => key in labels || key in annotations);
  if (poolLabel in labels || !fromGit) return { resource };
  return { resource, applied: Object.keys(annotations).filter((key) => !key.startsWith(requestPrefix)) };
}

class ScratchStore extends LocalStore {
  readonly atomicApply = true;
  readonly #clock: DryPorts["clock"];
  #version = 0;

  constructor({ stored, inCluster = false }: DryCase, clock: DryPorts["clock"]) {
    super();
    this.#clock = clock;
    for (const resource of stored) {
      const metadata = { ...resource.metadata, resourceVersion: "0" };
      this.entries.set(keyOf(resource), entryOf({ ...resource, metadata }, inCluster));
    }
  }

  protected async transact<T>(work: (draft: Draft) => T): Promise<T> {
    await undefined;
    // Members' names follow from their pool's uid, and should be the same in every run.
    const draft = new Draft(this.entries, this.#version, { now: this.#clock.now(), uid: () => "scratch" });
    const result = work(draft);
    this.#version = draft.version;
    this.publish(draft.changes);
    return result;
  }

  isCurrent = (): boolean => true;
  isTerminating = async (): Promise<boolean> => false;
  readSource = async (): Promise<undefined> => undefined;
  async saveSource(): Promise<void> {}
  appendHistory = async (): Promise<Written> => ({ kind: "saved" });
  readHistory = async (): Promise<never[]> => [];
  readNotified = async (): Promise<undefined> => undefined;
  async saveNotified(): Promise<void> {}
  readCounts = async (): Promise<undefined> => undefined;
  async saveCounts(): Promise<void> {}
  emit(): void {}
  async close(): Promise<void> {}
}

function leasesFor(provider: string | undefined): Leases {
  return {
    want() {},
    holds: (name) => provider === undefined || name === inventoryLease || name === providerLease(provider),
    subscribe: () => () => {},
    async close() {},
  };
}

/** A server that a listing lacks is neither present nor absent until a read and one more listing agree. */
function awaitsSight({ host, summary }: HostView): boolean {
  const { transientError, failure } = recordOf(host);
  return summary?.reason === "Unlisted" && !transientError && !failure;
}

function objectAwaitsSight({ resource, summary }: ObjectView): boolean {
  return summary?.reason === "Unlisted" && !objectRecordOf(resource).urgentFailure;
}

async function settle(
  { overview }: Engine,
  { clock }: DryPorts,
  timeoutMs: number,
  opening: ReadonlySet<string>,
): Promise<void> {
  const startedAt = clock.now();
  const clustersSeen = (): boolean =>
    clock.now() > startedAt + Math.min(clusterPatienceMs, timeoutMs / 2) ||
    overview
      .others()
      .every(
        ({ resource, summary }) => !opening.has(keyOf(resource)) || (summary?.severity ?? "unknown") !== "unknown",
      );
  const looking = (): boolean => overview.hosts().some(awaitsSight) || overview.objects().some(objectAwaitsSight);
  while (!overview.idle || !clustersSeen() || looking()) {
    if (clock.now() > startedAt + timeoutMs) {
      const silent = overview.accounts().filter(({ leads, listedAt }) => leads && listedAt === undefined);
      const who = silent.map(({ hostProvider }) => hostProvider.metadata.name).join(", ") || "the providers";
      throw new Error(`${who} did not answer in full within ${formatDuration(timeoutMs)}. Try a longer --timeout.`);
    }
    await new Promise<void>((resolve) => clock.after(pollMs, resolve));
  }
}

/** Runs the real engine on a copy of the state. It reads from providers and clusters, and writes to neither. */
export async function dryRun(ports: DryPorts, dryCase: DryCase): Promise<Rehearsal> {
  const store = new ScratchStore(dryCase, ports.clock);
  const defects: string[] = [];
  const opening = new Set<string>();
  const { openCluster } = ports;
  const engine = new Engine({
    ...ports,
    store,
    leases: leasesFor(dryCase.provider),
    dryRun: true,
    report(news) {
      if (news.kind === "defect") defects.push(`${keyOf(news.about)}: ${messageOf(news.error)}`);
    },
    openCluster:
      openCluster &&
      (async (cluster, secret) => {
        opening.add(keyOf(cluster));
        const opened = await openCluster(cluster, secret);
        if (!opened.ok) opening.delete(keyOf(cluster));
        return opened;
      }),
  });
  try {
    await engine.start(async () => {
      if (dryCase.revision) await store.apply(dryCase.revision);
      return true;
    });
    if (defects.length === 0) await settle(engine, ports, dryCase.timeoutMs, opening);
    if (defects.length > 0) throw new Error(defects.slice(0, 10).join("\n"));
    const { overview } = engine;
    return {
      hosts: overview.hosts(),
      objects: overview.objects(),
      others: overview.others(),
      accounts: overview.accounts(),
    };
  } finally {
    await engine.stop();
  }
}

export function resourcesOf({ hosts, others }: Rehearsal): Resource[] {
  return [...others.map(({ resource }) => resource), ...hosts.map(({ host }) => host)];
}
