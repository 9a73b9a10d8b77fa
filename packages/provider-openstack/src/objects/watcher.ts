import { minute } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { type Context, projectOf } from "../observe.ts";
import { readAll, readOne } from "./calls.ts";
import type { Kind, Raw, Seen, Shape } from "./kind.ts";

/** A router and a floating IP can change with no trace on the entry that is listed. */
export const recheckMs = 15 * minute;

interface Reading<S extends Shape> {
  readonly entry: string;
  readonly changedAt: number;
  readonly at: number;
  readonly object: Seen<S>;
}

/** Lists in one request, and reads an object's parts only when there is a reason to think that they have changed. */
export class Watcher<S extends Shape, R extends Raw> {
  readonly #context: Context;
  readonly #kind: Kind<S, R>;
  readonly #readings = new Map<string, Reading<S>>();
  #recheckedAt = -Infinity;

  constructor(context: Context, kind: Kind<S, R>) {
    this.#context = context;
    this.#kind = kind;
  }

  async #inspect(raw: R): Promise<Result<Seen<S>>> {
    const at = this.#context.clock.now();
    const object = await this.#kind.inspect(this.#context, raw);
    const entry = entryOf(raw);
    const last = this.#readings.get(raw.id);
    const changedAt = last?.entry === entry ? last.changedAt : at;
    // Users come and go unseen, and a listing may leave them out.
    if (object.ok) this.#readings.set(raw.id, { entry, changedAt, at, object: { ...object.value, usedBy: [] } });
    return object;
  }

  #remembered(raw: R): Seen<S> | undefined {
    const reading = this.#readings.get(raw.id);
    if (reading?.entry !== entryOf(raw)) return undefined;
    const { mark, targets = [] } = reading.object;
    // A balancer's entry shows that a target has failed, but not which has come back. One that stays down is at rest.
    const settled = targets.every(({ health }) => health === "healthy") || reading.at > reading.changedAt + recheckMs;
    return !mark || settled ? reading.object : undefined;
  }

  /** One object has its turn at a time, so the cost at rest does not grow with their number. */
  #dueForRecheck(): string | undefined {
    const since = this.#context.clock.now() - recheckMs;
    const marked = [...this.#readings].filter(([, { object }]) => object.mark);
    const [oldest] = marked.sort(([, a], [, b]) => a.at - b.at);
    if (!oldest || Math.max(oldest[1].at, this.#recheckedAt) > since) return undefined;
    this.#recheckedAt = this.#context.clock.now();
    return oldest[0];
  }

  forget(id: string): void {
    this.#readings.delete(id);
  }

  async list(): Promise<Result<Seen<S>[]>> {
    const project = await projectOf(this.#context);
    if (!project.ok) return project;
    const raws = await readAll(this.#context, this.#kind.collection, this.#kind.read, {
      project_id: project.value.projectId,
    });
    if (!raws.ok) return raws;
    const listed = new Set(raws.value.map(({ id }) => id));
    for (const id of this.#readings.keys()) if (!listed.has(id)) this.forget(id);
    const due = this.#dueForRecheck();
    const objects: Seen<S>[] = [];
    for (const raw of raws.value) {
      const known = this.#kind.fromListing?.(raw) ?? (raw.id === due ? undefined : this.#remembered(raw));
      const object = known ? ok(known) : await this.#inspect(raw);
      if (!object.ok) return object;
      objects.push(object.value);
    }
    return ok(objects);
  }

  async read(id: string): Promise<Result<Seen<S> | undefined>> {
    const project = await projectOf(this.#context);
    if (!project.ok) return project;
    const raw = await readOne(this.#context, this.#kind.collection, this.#kind.read, id);
    if (!raw.ok || raw.value === undefined) return raw as Result<undefined>;
    const object = await this.#inspect(raw.value);
    const foreign = object.ok && raw.value.project_id !== project.value.projectId;
    return foreign ? ok({ ...object.value, mark: undefined, ownedBy: "another project" }) : object;
  }
}

function entryOf(raw: Raw): string {
  const { revision_number, updated_at, provisioning_status, operating_status } = raw;
  return JSON.stringify([
    raw.name,
    raw.description,
    revision_number,
    updated_at,
    provisioning_status,
    operating_status,
  ]);
}
