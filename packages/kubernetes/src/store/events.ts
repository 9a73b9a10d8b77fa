import { apiVersion, isoTime, type Resource, type StoreEvent } from "@hostwright/core";
import type { OpenOptions } from "../options.ts";
import { namespacePath } from "../paths.ts";
import type { Place } from "./objects.ts";

const concurrency = 4;
const longestQueue = 20_000;
const longestMessage = 1024;
const flushMs = 5000;

/** Sends Events in the background, a few at a time, so that they never crowd out a record. */
export class EventQueue {
  readonly #place: Place;
  readonly #onProblem: OpenOptions["onProblem"];
  readonly #queue = new Set<object>();
  readonly #workers = new Set<Promise<void>>();
  readonly #abandon = new AbortController();
  #failing = false;

  constructor(place: Place, onProblem: OpenOptions["onProblem"]) {
    this.#place = place;
    this.#onProblem = onProblem;
  }

  add({ kind, metadata: { name, uid } }: Resource, { type, reason, message }: StoreEvent): void {
    if (this.#queue.size >= longestQueue || this.#abandon.signal.aborted) return;
    const now = isoTime(Date.now());
    this.#queue.add({
      metadata: { generateName: `${name}-` },
      involvedObject: { apiVersion, kind, namespace: this.#place.namespace, name, uid },
      type,
      reason,
      message: message.slice(0, longestMessage),
      source: { component: "hostwright" },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    });
    if (this.#workers.size < concurrency) this.#sendNext();
  }

  /** Sends what waits, for a few seconds at most. */
  async close(): Promise<void> {
    const deadline = setTimeout(() => this.#abandon.abort(), flushMs);
    while (this.#workers.size > 0) await Promise.all(this.#workers);
    clearTimeout(deadline);
    this.#abandon.abort();
  }

  #sendNext(): void {
    const [body] = this.#queue;
    const { signal } = this.#abandon;
    if (!body || signal.aborted) return;
    this.#queue.delete(body);
    const path = `${namespacePath(this.#place.namespace)}/events`;
    const worker = this.#place.api.request({ method: "POST", path, body, signal }).then((result) => {
      if (result.kind !== "ok" && !this.#failing) this.#onProblem?.(`cannot record Events: ${result.message}`);
      this.#failing = result.kind !== "ok";
      this.#workers.delete(worker);
      this.#sendNext();
    });
    this.#workers.add(worker);
  }
}
