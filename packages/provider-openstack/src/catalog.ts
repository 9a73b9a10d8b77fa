import type { Clock } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { path, redact } from "@hostwright/provider-kit";
import { type Ages, Cache } from "./cache.ts";
import { type Client, listAll } from "./client.ts";

export interface Named {
  readonly id: string;
  readonly name: string;
}

export type Kind = "flavor" | "image" | "network" | "security group" | "server group";

const lifeMs = 5 * 60_000;
const usual: Ages = { valueMs: lifeMs, failureMs: 0 };
/** A name that is not found may be new. Many hosts with the same typing error still cost one request. */
const afterMiss: Ages = { valueMs: 2000, failureMs: 0 };
/** A listing does not ask again and again of a service that is down. */
const forListing: Ages = { valueMs: lifeMs, failureMs: lifeMs };
const mostCandidates = 10;

export function isUuid(text: string): boolean {
  return /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/.test(text);
}

function sample(values: readonly string[]): string {
  const more = values.length - mostCandidates;
  return values.slice(0, mostCandidates).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** An id wins over a name. A name that several share is an error, never a guess. */
function pick(kind: Kind, reference: string, items: readonly Named[]): Result<string> {
  const matches = items.some(({ id }) => id === reference)
    ? [reference]
    : items.filter(({ name }) => name === reference).map(({ id }) => id);
  const [first] = matches;
  if (first !== undefined && matches.length === 1) return ok(first);
  const known = items.length > 0 ? `; there are ${sample(items.map(({ name, id }) => name || id).sort())}` : "";
  const message =
    first === undefined
      ? `no ${kind === "image" ? "active image" : kind} has the name or id "${reference}"${known}`
      : `${matches.length} ${kind}s are named "${reference}"; use one of the ids ${sample(matches.sort())}`;
  return fail(fault("InvalidSpec", `find ${kind}`, redact(message, [])));
}

/** Glance may hold thousands of images, so it is asked for one name at a time. */
function loadImages({ glance }: Client, reference: string): Promise<Result<Named[]>> {
  const operation = "find image";
  if (!isUuid(reference)) {
    // Without an operator, Glance would take the "a" of the name "a:b" for one.
    return listAll(glance, "images", {
      operation,
      path: "/v2/images",
      query: { name: `eq:${reference}`, status: "active" },
    });
  }
  return glance.send({ operation, method: "GET", path: path`/v2/images/${reference}` }, ({ json }) =>
    (json as Named).id === reference ? [json as Named] : undefined,
  );
}

async function load(client: Client, kind: Exclude<Kind, "image">): Promise<Result<Named[]>> {
  const { nova, neutron } = client;
  const operation = `list ${kind}s`;
  const fields = ["id", "name"];
  switch (kind) {
    case "flavor":
      return listAll(nova, "flavors", { operation, path: "/v2.1/flavors", query: { is_public: "none" } });
    case "server group":
      return listAll(nova, "server_groups", { operation, path: "/v2.1/os-server-groups" });
    case "network":
      return listAll(neutron, "networks", { operation, path: "/v2.0/networks", query: { fields } });
    case "security group": {
      const scope = await neutron.scope();
      if (!scope.ok) return scope;
      // An administrator would otherwise see every project's `default`.
      const query = { fields, project_id: scope.value.projectId };
      return listAll(neutron, "security_groups", { operation, path: "/v2.0/security-groups", query });
    }
  }
}

/** Turns the names that people write into ids. */
export class Catalog {
  readonly #images: Cache<Named[]>;
  readonly #others: Cache<Named[]>;
  readonly #lastKnown = new Map<string, readonly Named[]>();

  constructor(client: Client, clock: Clock) {
    this.#images = new Cache(clock, (reference) => loadImages(client, reference));
    this.#others = new Cache(clock, (kind) => load(client, kind as Exclude<Kind, "image">));
  }

  #items(kind: Kind, reference: string, ages: Ages): Promise<Result<Named[]>> {
    return kind === "image" ? this.#images.get(reference, ages) : this.#others.get(kind, ages);
  }

  async resolve(kind: Kind, reference: string): Promise<Result<string>> {
    const cached = await this.#items(kind, reference, usual);
    if (!cached.ok) return cached;
    const picked = pick(kind, reference, cached.value);
    if (picked.ok) return picked;
    const fresh = await this.#items(kind, reference, afterMiss);
    return fresh.ok ? pick(kind, reference, fresh.value) : fresh;
  }

  async resolveAll(kind: Kind, references: readonly string[]): Promise<Result<string[]>> {
    const ids: string[] = [];
    for (const reference of references) {
      const id = await this.resolve(kind, reference);
      if (!id.ok) return id;
      ids.push(id.value);
    }
    return ok(ids);
  }

  /** The newest answer that there has been. Servers are still listed while Glance or Neutron is down. */
  async known(kind: Kind, reference = ""): Promise<readonly Named[] | undefined> {
    const key = `${kind}/${reference}`;
    const items = await this.#items(kind, reference, forListing);
    if (items.ok) this.#lastKnown.set(key, items.value);
    return this.#lastKnown.get(key);
  }

  /** For when a service has refused an id: its name may belong to something new. */
  forget(): void {
    this.#images.clear();
    this.#others.clear();
  }
}
