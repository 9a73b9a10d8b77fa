import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeApi, Query } from "./api.ts";
import { type KubeObject, listEach } from "./list.ts";
import { hasStatus, type KubeFailure, refused, type Status, unanswered } from "./result.ts";
import { View, type ViewListener } from "./view.ts";

export interface WatchOptions<T> extends ViewListener<T> {
  /** A collection, such as `/api/v1/nodes`. */
  readonly path: string;
  /** Such as a `labelSelector`. */
  readonly query?: Query;
  /** Cuts an object down to what is worth holding. `metadata.managedFields` is dropped afterwards in any case. */
  shrink?(object: T): T;
  /** The view became current, or stopped being so. */
  onCurrent?(current: boolean): void;
  /** An attempt failed. The next one follows by itself. */
  onProblem?(failure: KubeFailure): void;
  /** How long the server keeps each watch open. One that lasts a quarter longer has gone silent. Default 20. */
  readonly watchSeconds?: number;
  /** The time between listings while nothing goes wrong. Default 30 minutes. */
  readonly relistMs?: number;
}

export interface Watch<T> {
  /** Resolves when the view is first current or, with the reason, when the first attempt fails. It goes on trying. */
  readonly started: Promise<KubeFailure | undefined>;
  /** Whether a listing is complete and the server has been heard from lately, with no break since. */
  isCurrent(): boolean;
  /** Why the last attempt failed, until one succeeds. */
  problem(): KubeFailure | undefined;
  get(name: string, namespace?: string): T | undefined;
  values(): IterableIterator<T>;
  /** Takes in the answer to a write: listeners hear of it now, and not again when the watch brings it. */
  wrote(object: T): void;
  /** The same for an object that a write has removed for good. */
  wroteRemoval(object: KubeObject): void;
  stop(): void;
}

type WatchEvent<T> =
  | { readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; readonly object: T }
  | { readonly type: "ERROR"; readonly object: Status };

const firstDelayMs = 200;
/** A watch that has lasted this long makes up for the failures before it. */
const steadyWatchMs = 15_000;
/** A watch that ends sooner than this is taken for a failure, so that a broken proxy causes no storm. */
const shortestWatchMs = 500;

class CollectionWatch<T extends KubeObject> implements Watch<T> {
  readonly started: Promise<KubeFailure | undefined>;
  readonly #api: KubeApi;
  readonly #options: WatchOptions<T>;
  readonly #view: View<T>;
  readonly #stopping = new AbortController();
  readonly #watchSeconds: number;
  readonly #silenceMs: number;
  #start: (failure?: KubeFailure) => void = () => {};
  #connected = false;
  #heardAt = 0;
  #heardDate = 0;
  #failures = 0;
  #problem: KubeFailure | undefined;

  constructor(api: KubeApi, options: WatchOptions<T>) {
    this.#api = api;
    this.#options = options;
    this.#view = new View(options);
    this.#watchSeconds = options.watchSeconds ?? 20;
    this.#silenceMs = this.#watchSeconds * 1250 + 1000;
    this.started = new Promise((resolve) => {
      this.#start = resolve;
    });
    void this.#run();
  }

  /** It reads the clocks, since a frozen process's timers have not fired yet, and only the wall clock counts a suspend. */
  isCurrent(): boolean {
    const silentMs = Math.max(performance.now() - this.#heardAt, Date.now() - this.#heardDate);
    return this.#connected && silentMs < this.#silenceMs;
  }

  problem(): KubeFailure | undefined {
    return this.#problem;
  }

  get(name: string, namespace?: string): T | undefined {
    return this.#view.get(name, namespace);
  }

  values(): IterableIterator<T> {
    return this.#view.values();
  }

  wrote(object: T): void {
    if (!this.#stopping.signal.aborted) this.#view.wrote(this.#shrink(object));
  }

  wroteRemoval(object: KubeObject): void {
    if (!this.#stopping.signal.aborted) this.#view.wroteRemoval(object);
  }

  stop(): void {
    this.#connected = false;
    this.#stopping.abort();
    this.#start(unanswered("the watch was stopped"));
  }

  /** Every break leads to a new listing. A resumed watch could not tell when it has caught up. */
  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const failure = await this.#listAndWatch().catch(unanswered);
      if (!failure || signal.aborted) continue;
      // Unless they keep happening, these are routine: an expired version, and a new CRD's cache that is still filling.
      const routine = hasStatus(failure, 410) ? this.#failures === 0 : hasStatus(failure, 429) && this.#failures < 6;
      if (!routine) {
        this.#problem = failure;
        this.#start(failure);
        this.#options.onProblem?.(failure);
      }
      this.#setConnected(false);
      const delay = Math.min(firstDelayMs * 2 ** this.#failures++, this.#api.longestRetryMs) * (1 - Math.random() / 4);
      const asked = (failure.kind === "refused" && failure.retryAfterMs) || 0;
      await sleep(Math.max(delay, asked), undefined, { signal }).catch(() => {});
    }
  }

  async #listAndWatch(): Promise<KubeFailure | undefined> {
    const { path, query, relistMs = 30 * 60_000 } = this.#options;
    const request = { path, query, urgent: true, signal: this.#stopping.signal };
    this.#view.beginListing();
    const listed = await listEach<T>(this.#api, request, (item) => this.#view.observed(this.#shrink(item)));
    if (listed.kind !== "ok") return listed;
    this.#view.endListing(listed.body);
    const relistAt = performance.now() + relistMs;
    do {
      const failure = await this.#watchOnce();
      if (failure) return failure;
    } while (performance.now() < relistAt);
    return undefined;
  }

  async #watchOnce(): Promise<KubeFailure | undefined> {
    const { path, query } = this.#options;
    const resourceVersion = this.#view.position;
    const watch = { watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds: this.#watchSeconds };
    const began = performance.now();
    const { reconnects } = this.#api;
    const ended = await this.#api.stream(
      { path, query: { ...query, ...watch }, timeoutMs: this.#silenceMs, signal: this.#stopping.signal },
      (body) => this.#readEvents(body),
    );
    if (ended.kind === "unanswered" && this.#api.reconnects !== reconnects) return undefined;
    const failure = ended.kind === "ok" ? ended.body : ended;
    const lasted = performance.now() - began;
    if (!failure && lasted < shortestWatchMs) return unanswered("the server ended the watch at once");
    if (!failure || (this.#connected && lasted > steadyWatchMs)) this.#failures = 0;
    return failure;
  }

  async #readEvents(body: Readable): Promise<KubeFailure | undefined> {
    this.#heard();
    this.#problem = undefined;
    this.#setConnected(true);
    this.#start();
    let partial = "";
    for await (const chunk of body.setEncoding("utf8")) {
      const lines = (partial + chunk).split("\n");
      partial = lines.pop() ?? "";
      for (const line of lines) {
        if (this.#stopping.signal.aborted) return undefined;
        const event = parseEvent<T>(line);
        if (event.type === "ERROR") return refused(event.object);
        if (event.type === "DELETED") this.#view.observedRemoval(this.#shrink(event.object));
        else if (event.type !== "BOOKMARK") this.#view.observed(this.#shrink(event.object));
        this.#view.position = event.object.metadata.resourceVersion ?? this.#view.position;
      }
      this.#heard();
    }
    return undefined;
  }

  #heard(): void {
    const lapsed = this.#connected && !this.isCurrent();
    this.#heardAt = performance.now();
    this.#heardDate = Date.now();
    if (lapsed) this.#options.onCurrent?.(true);
  }

  #setConnected(connected: boolean): void {
    if (this.#connected === connected) return;
    this.#connected = connected;
    this.#options.onCurrent?.(connected);
  }

  #shrink(object: T): T {
    const shrunk = this.#options.shrink?.(object) ?? object;
    if (!("managedFields" in shrunk.metadata)) return shrunk;
    const { managedFields: _, ...metadata } = shrunk.metadata;
    return { ...shrunk, metadata };
  }
}

function parseEvent<T>(line: string): WatchEvent<T> {
  try {
    return JSON.parse(line);
  } catch {
    // The parser's message would quote the line, which may be a Secret.
    throw new Error("the watch sent something that is not JSON");
  }
}

/** Keeps a collection in memory, and tells of each change, until it is stopped. */
export function watchCollection<T extends KubeObject>(api: KubeApi, options: WatchOptions<T>): Watch<T> {
  return new CollectionWatch(api, options);
}
