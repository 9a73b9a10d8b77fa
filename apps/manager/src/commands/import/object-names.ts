import {
  type CloudObject,
  isHostname,
  isObjectResource,
  isOurs,
  type ObjectKind,
  type Use,
  usesOf,
} from "@hostwright/core";
import type { Setting } from "./adoption.ts";
import { Names } from "./names.ts";

/** What the inventory calls one kind's objects, and how a block that the provider described has to name them. */
export class ObjectNames {
  readonly #listed: readonly CloudObject[];
  readonly #taken: ReadonlySet<string>;
  readonly #names: Names;
  readonly #byId = new Map<string, string>();
  /** The inventory's objects that have nothing at the provider yet. */
  readonly #unbound = new Set<string>();

  constructor(kind: ObjectKind, listed: readonly CloudObject[], { inventory, hostProvider, around }: Setting) {
    const written = inventory.filter(isObjectResource).filter((resource) => resource.kind === kind);
    this.#listed = listed;
    this.#taken = new Set(written.map(({ metadata }) => metadata.name));
    // A new name must not catch what a Host means by it today.
    const meant = inventory.flatMap((it) => usesOf(it, around)).filter((use) => use.kind === kind);
    this.#names = new Names([...this.#taken, ...[...listed, ...meant].map(({ name }) => name)]);
    for (const { metadata, spec } of written) {
      if (spec.provider !== hostProvider.metadata.name) continue;
      const marked = listed.find(({ mark }) => isOurs(mark, hostProvider.spec.fleet) && mark.host === metadata.name);
      const id = marked?.id ?? spec.adopt?.id;
      if (id === undefined) this.#unbound.add(metadata.name);
      else this.#byId.set(`${id}`, metadata.name);
    }
  }

  has({ id }: CloudObject): boolean {
    return this.#byId.has(id);
  }

  /** Whether an object of the inventory is in Conflict with this one. */
  hasNamesake({ name }: CloudObject): boolean {
    return this.#unbound.has(name);
  }

  /** Its own name, if that is valid and means nothing else. */
  propose({ id, name }: CloudObject): string {
    const sole = this.#listed.filter((other) => other.name === name).length === 1;
    return sole && isHostname(name) && !this.#taken.has(name) ? name : this.#names.take(name, `id-${id}`);
  }

  bind({ id }: CloudObject, name: string): void {
    this.#byId.set(id, name);
  }

  ids(): Record<string, string> {
    return Object.fromEntries([...this.#byId].map(([id, name]) => [name, id]));
  }

  /** The object that the provider calls by this name or id. */
  find(reference: string): CloudObject | undefined {
    const [named, ...more] = this.#listed.filter(({ name }) => name === reference);
    return this.#listed.find(({ id }) => id === reference) ?? (more.length === 0 ? named : undefined);
  }

  /** A name that means another object in the inventory gives way to the id. */
  translate(reference: string): string {
    const object = this.find(reference);
    if (!object) return reference;
    const shadowed = this.#taken.has(reference) && !this.hasNamesake(object);
    return this.#byId.get(object.id) ?? (shadowed ? object.id : reference);
  }
}

function withValue(value: unknown, [key, ...rest]: Use["path"], text: string): unknown {
  if (key === undefined) return text;
  const inner = withValue((value as Record<string, unknown>)[key], rest, text);
  return Array.isArray(value) ? value.with(Number(key), inner) : { ...(value as object), [key]: inner };
}

/** A block with the inventory's names for the objects that it uses. */
export function translated(block: object, uses: readonly Use[], names: ReadonlyMap<ObjectKind, ObjectNames>): object {
  return uses.reduce(
    (it, { kind, name, path }) => withValue(it, path, names.get(kind)?.translate(name) ?? name) as object,
    block,
  );
}
