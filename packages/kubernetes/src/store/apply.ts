import {
  type Applied,
  appliedSpec,
  appliedStrings,
  finalizer,
  hasFinalizer,
  keyOf,
  kinds,
  type Put,
  planRevision,
  type Resource,
  type RevisionPlan,
  sameData,
} from "@hostwright/core";
import { messageOf } from "@hostwright/errors";
import { hasStatus, type KubeResult } from "@hostwright/kube-watch";
import { manifestFor, rehearsalsFor } from "./manifests.ts";
import type { Mirror } from "./mirror.ts";
import { explain, listResources, type Place, toWritten } from "./objects.ts";
import { fieldManagers, ownershipOf } from "./ownership.ts";
import type { Writer } from "./writer.ts";

/** Why a step failed, if it did. */
type Problem = string | undefined;

/** Half of the connection's slots, so that a large revision does not hold up the engine's writes. */
const concurrency = 16;
const enoughProblems = 100;
const mostRuns = 5;

/** Carries out one plan. After a problem it begins no further kind, and prunes nothing. */
class ApplyRun {
  /** Whether a step lost a race with another writer, so that a new plan may get further. */
  overtaken = false;
  readonly #writer: Writer;
  readonly #mirror: Mirror;
  readonly #problems: string[] = [];

  constructor(writer: Writer, mirror: Mirror) {
    this.#writer = writer;
    this.#mirror = mirror;
  }

  async run({ puts, prunes, problems }: RevisionPlan): Promise<Applied> {
    if (problems.length > 0) return { changed: 0, pruned: 0, problems };
    const wantedOf = (put: Put): Resource => put.wanted;
    await this.#each(rehearsalsFor(puts), wantedOf, (put) => this.#rehearse(put));
    let changed = 0;
    let pruned = 0;
    for (const kind of kinds) {
      const ofKind = puts.filter(({ wanted }) => wanted.kind === kind);
      changed += await this.#each(ofKind, wantedOf, (put) => this.#put(put));
    }
    for (const kind of kinds.toReversed()) {
      const ofKind = prunes.filter((live) => live.kind === kind);
      pruned += await this.#each(
        ofKind,
        (live) => live,
        (live) => this.#prune(live),
      );
    }
    return { changed, pruned, problems: this.#problems.toSorted() };
  }

  /** Gives the number of steps that succeeded. */
  async #each<T>(
    items: readonly T[],
    objectOf: (item: T) => Resource,
    step: (item: T) => Promise<Problem>,
  ): Promise<number> {
    if (this.#problems.length > 0) return 0;
    const queue = items.values();
    let done = 0;
    const work = async (): Promise<void> => {
      for (const item of queue) {
        if (this.#problems.length >= enoughProblems) return;
        const problem = await step(item);
        if (problem === undefined) done++;
        else this.#problems.push(`${keyOf(objectOf(item))}: ${problem}`);
      }
    };
    await Promise.all(Array.from({ length: concurrency }, work));
    return done;
  }

  #problemOf(result: KubeResult<unknown>): Problem {
    if (hasStatus(result, 409)) this.overtaken = true;
    return result.kind === "ok" ? undefined : explain(result);
  }

  async #rehearse({ wanted }: Put): Promise<Problem> {
    return this.#problemOf(await this.#writer.rehearse(manifestFor({ wanted, live: undefined })));
  }

  async #put({ wanted, live }: Put): Promise<Problem> {
    if (live?.metadata.deletionTimestamp) return this.#mirror.asOneChange(live, () => this.#withdraw(wanted, live));
    const applied = await this.#writer.apply(manifestFor({ wanted, live }));
    if (applied.kind !== "ok") return this.#problemOf(applied);
    if (applied.body.metadata.deletionTimestamp) {
      this.overtaken = true;
      return "it was removed while it was being applied";
    }
    // An apply leaves alone the fields that somebody added by hand.
    const spec = appliedSpec({ wanted, live: applied.body });
    if (sameData(spec, applied.body.spec)) return undefined;
    return this.#problemOf(await this.#writer.replace(applied.body, { "/spec": spec }));
  }

  /** Kubernetes cannot take back a deletion. So the object is let go, which destroys nothing, and made again. */
  async #withdraw(wanted: Resource, live: Resource): Promise<Problem> {
    if (hasFinalizer(live)) {
      const released = await this.#writer.setFinalizer(live, false);
      if (released.kind !== "ok" && !hasStatus(released, 404)) return this.#problemOf(released);
    }
    const others = live.metadata.finalizers?.filter((name) => name !== finalizer) ?? [];
    if (others.length > 0) return `it is being removed, and can come back once ${others.join(" and ")} has let go`;
    const made = await this.#writer.apply(
      manifestFor({ wanted: { ...wanted, spec: appliedSpec({ wanted, live }) } as Resource, live: undefined }),
    );
    if (made.kind !== "ok") return this.#problemOf(made);
    // A stale write means that another replica has already rebuilt the record from the server's mark.
    const saved = live.status && toWritten(await this.#writer.saveStatus(made.body, live.status));
    const owned = ownershipOf(live);
    const metadata = {
      labels: appliedStrings(wanted.metadata.labels, live.metadata.labels, owned?.labels),
      annotations: appliedStrings(wanted.metadata.annotations, live.metadata.annotations, owned?.annotations),
      finalizers: live.metadata.finalizers,
    };
    const restored = await this.#writer.patchMetadata(live, metadata, fieldManagers.requests);
    return saved?.kind === "failed" ? saved.message : this.#problemOf(restored);
  }

  async #prune(live: Resource): Promise<Problem> {
    const written = toWritten(await this.#writer.remove(live));
    return written.kind === "failed" ? written.message : undefined;
  }
}

export async function applyRevision(
  place: Place,
  writer: Writer,
  mirror: Mirror,
  revision: readonly Resource[],
): Promise<Applied> {
  let changed = 0;
  for (let runs = 1; ; runs++) {
    let stored: Resource[];
    try {
      stored = runs === 1 && mirror.isCurrent() ? mirror.resources() : await listResources(place);
    } catch (error) {
      return { changed, pruned: 0, problems: [messageOf(error)] };
    }
    const run = new ApplyRun(writer, mirror);
    const applied = await run.run(planRevision(revision, stored, ownershipOf));
    changed += applied.changed;
    if (!run.overtaken || runs === mostRuns) return { ...applied, changed };
  }
}
