import { type ApiRequest, answer, matchesQuery, type Routes, refuse } from "./api.ts";
import type { Owned } from "./networking.ts";

/** One kind of Neutron's objects. Listing, filters, tags, revisions and policy are the same for all. */
export interface Collection<Item extends Owned, Body = Partial<Item>> {
  /** As request bodies have it, such as `security_group`. */
  readonly key: string;
  readonly items: Map<string, Item>;
  readonly quota?: number;
  /** The error's type and text. */
  missing(id: string): readonly [string, string];
  /** What is shown beyond the common fields. */
  view(item: Item): object;
  /** Whether other projects see it. By default they see what is shared. */
  isPublic?(item: Item): boolean;
  /** Spares a listing the look at every item. */
  candidates?(query: URLSearchParams): Iterable<Item> | undefined;
  /** Beyond `name` and `description`. */
  readonly fixedFields: readonly string[];
  readonly changingFields: readonly string[];
  create(body: Body): Item;
  /** Checks a change, and makes what is more than setting fields. Returns the fields that are left to set. */
  update?(item: Item, body: Body): object;
  /** Refuses, or removes what goes with the item. */
  remove(item: Item): void;
}

type Any<Item extends Owned> = Collection<Item, never>;

export function invalidInput(reason: string): never {
  refuse(400, `Invalid input for operation: ${reason}.`, "InvalidInput");
}

function isVisible<Item extends Owned>(collection: Any<Item>, project: string, item: Item): boolean {
  return item.project_id === project || (collection.isPublic?.(item) ?? item.shared === true);
}

export function findIn<Item extends Owned>(collection: Any<Item>, project: string, id = ""): Item {
  const item = collection.items.get(id);
  if (item && isVisible(collection, project, item)) return item;
  const [type, message] = collection.missing(id);
  refuse(404, message, type);
}

export function findOwn<Item extends Owned>(collection: Any<Item>, project: string, id = "", rule = ""): Item {
  const item = findIn(collection, project, id);
  return item.project_id === project
    ? item
    : refuse(403, `rule:${rule} is disallowed by policy`, "PolicyNotAuthorized");
}

export function shown<Item extends Owned>(collection: Any<Item>, item: Item): Record<string, unknown> {
  const { id, name, description, tags, revision_number, project_id } = item;
  return { id, name, description, tags, revision_number, project_id, tenant_id: project_id, ...collection.view(item) };
}

function checkedBody<Item extends Owned>(collection: Any<Item>, { line, body }: ApiRequest): never {
  const bad = (message: string): never => refuse(400, message, "HTTPBadRequest");
  const fields = (body as Record<string, object> | undefined)?.[collection.key] ?? bad("Resource body required");
  const creating = line.startsWith("POST");
  for (const [name, value] of Object.entries(fields)) {
    if (name === "name" || name === "description") {
      if (value.length > 255) bad(`Invalid input for ${name}. Reason: '${value}' exceeds maximum length of 255.`);
    } else if (name === "tags" && creating) bad("Attribute 'tags' not allowed in POST");
    else if (collection.fixedFields.includes(name)) {
      if (!creating) bad(`Cannot update read-only attribute ${name}`);
    } else if (!collection.changingFields.includes(name)) bad(`Unrecognized attribute(s) '${name}'`);
  }
  return fields as never;
}

function list<Item extends Owned>(collection: Any<Item>, { project, query }: ApiRequest): object[] {
  const fields = query.getAll("fields");
  return [...(collection.candidates?.(query) ?? collection.items.values())]
    .filter((item) => isVisible(collection, project, item))
    .map((item) => shown(collection, item))
    .filter((item) => matchesQuery(item, query))
    .map((item) => (fields.length > 0 ? Object.fromEntries(fields.map((name) => [name, item[name]])) : item));
}

function setTags(item: Owned, tags: readonly string[]): void {
  const long = tags.find((tag) => tag.length > 255);
  if (long) invalidInput(`'${long}' exceeds maximum length of 255`);
  item.tags = [...new Set(tags)].sort();
  item.revision_number++;
}

export function routesOf<Item extends Owned>(collection: Any<Item>, request: ApiRequest): Routes {
  const { key, items, quota = Infinity } = collection;
  const { project, headers } = request;
  const root = `/${key.replaceAll("_", "-")}s`;

  function writable(id: string, verb: string): Item {
    const item = findOwn(collection, project, id, `${verb}_${key}`);
    const wanted = /^revision_number=(\d+)$/.exec(headers["if-match"] ?? "")?.[1];
    if (wanted === undefined || Number(wanted) === item.revision_number) return item;
    const message = `Constrained to ${wanted}, but current revision is ${item.revision_number}`;
    refuse(412, message, "RevisionNumberConstraintFailed");
  }

  return {
    [`GET ${root}`]: () => answer(200, { [`${key}s`]: list(collection, request) }),
    [`GET ${root}/:id`]: (id) => answer(200, { [key]: shown(collection, findIn(collection, project, id)) }),
    [`POST ${root}`]: () => {
      const body = checkedBody(collection, request);
      if (quota < Infinity && [...items.values()].filter((item) => item.project_id === project).length >= quota) {
        refuse(409, `Quota exceeded for resources: ['${key}'].`, "OverQuota");
      }
      return answer(201, { [key]: shown(collection, collection.create(body)) });
    },
    [`PUT ${root}/:id`]: (id) => {
      const body = checkedBody(collection, request);
      const item = writable(id, "update");
      Object.assign(item, collection.update?.(item, body) ?? body);
      item.revision_number++;
      return answer(200, { [key]: shown(collection, item) });
    },
    [`DELETE ${root}/:id`]: (id) => {
      collection.remove(writable(id, "delete"));
      items.delete(id);
      return answer(204);
    },
    [`PUT ${root}/:id/tags`]: (id) => {
      const item = writable(id, "update");
      setTags(item, (request.body as Pick<Owned, "tags">).tags);
      return answer(200, { tags: item.tags });
    },
    [`PUT ${root}/:id/tags/:id`]: (id, tag) => {
      const item = writable(id, "update");
      setTags(item, [...item.tags, tag]);
      return answer(201, null);
    },
    [`DELETE ${root}/:id/tags/:id`]: (id, tag) => {
      const item = writable(id, "update");
      if (!item.tags.includes(tag)) refuse(404, `Tag ${tag} could not be found.`, "TagNotFound");
      setTags(
        item,
        item.tags.filter((each) => each !== tag),
      );
      return answer(204);
    },
  };
}
