import type { Clock } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { checked, fitting, maybe, nullable, path, redact } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { type Ages, Cache } from "./cache.ts";
import { type Client, listAll, Named } from "./client.ts";
import { listServerGroups } from "./server-groups.ts";

const Flavor = Type.Object({
  ...Named.properties,
  vcpus: Type.Integer(),
  ram: Type.Integer(),
  disk: Type.Integer(),
  "OS-FLV-DISABLED:disabled": maybe(Type.Boolean()),
});
export type Flavor = Type.Static<typeof Flavor>;

const ImageBody = Type.Object({
  id: Type.String(),
  name: nullable(Type.String()),
  status: Type.String(),
  architecture: maybe(Type.String()),
  hw_architecture: maybe(Type.String()),
  min_disk: maybe(Type.Integer()),
  min_ram: maybe(Type.Integer()),
  size: maybe(Type.Integer()),
  virtual_size: maybe(Type.Integer()),
});
export type Image = Type.Static<typeof ImageBody> & Named;

function imageOf(value: unknown, place?: string): Image {
  const image = checked(ImageBody, value, place);
  return { ...image, name: image.name ?? "" };
}

const Network = Type.Object({ ...Named.properties, "router:external": Type.Optional(Type.Boolean()) });
const GroupBody = Type.Object({
  ...Named.properties,
  project_id: Type.String(),
  shared: Type.Optional(Type.Boolean()),
});

interface SecurityGroup extends Named {
  /** It belongs to another project, which shares it. */
  readonly borrowed?: boolean;
}

interface Kinds {
  readonly flavor: Flavor;
  readonly image: Image;
  readonly network: Type.Static<typeof Network>;
  readonly "security group": SecurityGroup;
  readonly "server group": Named;
}

export type Kind = keyof Kinds;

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

/** An id wins over a name, and the project's own over another's. A name that several share is never guessed at. */
function pick(kind: Kind, reference: string, items: readonly SecurityGroup[]): Result<Named> {
  const named = items.filter(({ name }) => name === reference);
  const ranks = [items.filter(({ id }) => id === reference), named.filter(({ borrowed }) => !borrowed), named];
  const matches = ranks.find((rank) => rank.length > 0) ?? [];
  const [first] = matches;
  if (first !== undefined && matches.length === 1) return ok(first);
  const known = items.length > 0 ? `; there are ${sample(items.map(({ name, id }) => name || id).sort())}` : "";
  const message =
    first === undefined
      ? `no ${kind === "image" ? "active image" : kind} has the name or id "${reference}"${known}`
      : `${matches.length} ${kind}s are named "${reference}"; use one of the ids ${sample(matches.map(({ id }) => id).sort())}`;
  return fail(fault("InvalidSpec", `find ${kind}`, redact(message, [])));
}

/** Glance may hold thousands of images, so it is asked for one name at a time. */
async function loadImages({ glance }: Client, reference: string): Promise<Result<Named[]>> {
  const operation = "find image";
  if (isUuid(reference)) {
    return glance.send({ operation, method: "GET", path: path`/v2/images/${reference}` }, ({ json }) => {
      const image = imageOf(json);
      return image.id === reference ? [image].filter(({ status }) => status === "active") : undefined;
    });
  }
  // Without an operator, Glance would take the "a" of the name "a:b" for one.
  const query = { name: `eq:${reference}`, status: "active" };
  const listed = await listAll(glance, "images", imageOf, { operation, path: "/v2/images", query });
  if (!listed.ok || listed.value.length > 0) return listed;
  // Anybody may publish a community image, so one never takes the place of an image that the project has.
  return listAll(glance, "images", imageOf, {
    operation,
    path: "/v2/images",
    query: { ...query, visibility: "community" },
  });
}

async function loadSecurityGroups({ neutron }: Client): Promise<Result<SecurityGroup[]>> {
  const scope = await neutron.scope();
  if (!scope.ok) return scope;
  const groups = await listAll(neutron, "security_groups", fitting(GroupBody), {
    operation: "list security groups",
    path: "/v2.0/security-groups",
    query: { fields: Object.keys(GroupBody.properties) },
  });
  if (!groups.ok) return groups;
  // An administrator also sees the groups that other projects keep to themselves.
  const usable = groups.value.filter(
    ({ project_id, shared }) => project_id === scope.value.projectId || shared !== false,
  );
  return ok(usable.map(({ id, name, project_id }) => ({ id, name, borrowed: project_id !== scope.value.projectId })));
}

async function load(client: Client, kind: Exclude<Kind, "image">): Promise<Result<Named[]>> {
  const { nova, neutron } = client;
  const operation = `list ${kind}s`;
  const fields = Object.keys(Network.properties);
  switch (kind) {
    case "flavor":
      return listAll(nova, "flavors", fitting(Flavor), {
        operation,
        path: "/v2.1/flavors/detail",
        query: { is_public: "none" },
      });
    case "server group":
      return listServerGroups(client);
    case "network":
      return listAll(neutron, "networks", fitting(Network), { operation, path: "/v2.0/networks", query: { fields } });
    case "security group":
      return loadSecurityGroups(client);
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

  async find<K extends Kind>(kind: K, reference: string): Promise<Result<Kinds[K]>> {
    const cached = await this.#items(kind, reference, usual);
    if (!cached.ok) return cached;
    const picked = pick(kind, reference, cached.value);
    const items = picked.ok ? cached : await this.#items(kind, reference, afterMiss);
    return (items.ok ? pick(kind, reference, items.value) : items) as Result<Kinds[K]>;
  }

  async findAll<K extends Kind>(kind: K, references: readonly string[]): Promise<Result<Kinds[K][]>> {
    const items: Kinds[K][] = [];
    for (const reference of references) {
      const item = await this.find(kind, reference);
      if (!item.ok) return item;
      items.push(item.value);
    }
    return ok(items);
  }

  async resolve(kind: Kind, reference: string): Promise<Result<string>> {
    const item = await this.find(kind, reference);
    return item.ok ? ok(item.value.id) : item;
  }

  async resolveAll(kind: Kind, references: readonly string[]): Promise<Result<string[]>> {
    const items = await this.findAll(kind, references);
    return items.ok ? ok(items.value.map(({ id }) => id)) : items;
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
