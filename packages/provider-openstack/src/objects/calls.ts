import type { ObjectChange, ObjectOutcome } from "@hostwright/core";
import { type Fault, ok, type Result } from "@hostwright/errors";
import { type Call, failed, fieldOf, type ItemReader, itemOf, type Query, type Reply } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { empty, Identified, listAll, one } from "../client.ts";
import { codes } from "../errors.ts";
import type { Context } from "../observe.ts";

/** One of a service's collections. */
export interface Collection {
  readonly service: "neutron" | "octavia" | "nova";
  /** As bodies have it. */
  readonly key: string;
  readonly noun: string;
  readonly root: string;
}

export interface Write extends Call {
  readonly service: Collection["service"];
  /** Tells the service's own reply from any other. By default that has no body. */
  readonly answer?: (reply: Reply) => unknown;
  /** The id whose absence means that there is nothing left to do. */
  readonly removes?: string;
}

/** A difference, and the next request towards mending it. Without one it is drift. */
export interface Need extends Omit<ObjectChange, "effect"> {
  readonly write?: Write | ((context: Context) => Promise<Result<Write>>);
}

function inNeutron(key: string, noun = key.replaceAll("_", " ")): Collection {
  return { service: "neutron", key, noun, root: `/v2.0/${key.replaceAll("_", "-")}s` };
}

function inOctavia(key: string, noun = key, above = ""): Collection {
  return { service: "octavia", key, noun, root: `/v2/lbaas${above}/${key}s` };
}

export const api = {
  networks: inNeutron("network"),
  subnets: inNeutron("subnet"),
  routers: inNeutron("router"),
  ports: inNeutron("port"),
  groups: inNeutron("security_group"),
  rules: inNeutron("security_group_rule"),
  floatingIps: inNeutron("floatingip", "floating IP"),
  balancers: inOctavia("loadbalancer", "load balancer"),
  listeners: inOctavia("listener"),
  pools: inOctavia("pool"),
  monitors: inOctavia("healthmonitor", "health monitor"),
  members: (pool: string): Collection => inOctavia("member", "member", `/pools/${encodeURIComponent(pool)}`),
  serverGroups: { service: "nova", key: "server_group", noun: "server group", root: "/v2.1/os-server-groups" },
} as const;

export function pathOf({ root }: Collection, id: string): string {
  return `${root}/${encodeURIComponent(id)}`;
}

export function post({ service, key, noun, root }: Collection, fields: object): Write {
  return {
    service,
    operation: `create ${noun}`,
    method: "POST",
    path: root,
    json: { [key]: fields },
    answer: one(key, Identified),
  };
}

export function put(collection: Collection, id: string, fields: object): Write {
  const { service, key, noun } = collection;
  return {
    service,
    operation: `update ${noun}`,
    method: "PUT",
    path: pathOf(collection, id),
    json: { [key]: fields },
    answer: one(key, Identified),
  };
}

export function remove(collection: Collection, id: string): Write {
  const { service, noun } = collection;
  return { service, operation: `delete ${noun}`, method: "DELETE", path: pathOf(collection, id), removes: id };
}

/** A 404 counts only in the service's own words, and only if they name this id. */
export function saysMissing({ status, code, message }: Fault, id: string): boolean {
  return status === 404 && /NotFound/.test(code ?? "") && code !== "HTTPNotFound" && message.includes(id);
}

export async function readOne<Item>(
  context: Context,
  collection: Collection,
  read: ItemReader<Item>,
  id: string,
): Promise<Result<Item | undefined>> {
  const call = { operation: `read ${collection.noun}`, method: "GET", path: pathOf(collection, id) } as const;
  const item = await context[collection.service].send(call, ({ json }) => itemOf(json, collection.key, read));
  return !item.ok && saysMissing(item.fault, id) ? ok(undefined) : item;
}

/** A service ignores a filter that it does not know, so each item is checked against those that it has as fields. */
export async function readAll<Item extends { readonly id: string }>(
  context: Context,
  { service, key, noun, root }: Collection,
  read: ItemReader<Item>,
  query: Query = {},
): Promise<Result<Item[]>> {
  const items = await listAll(context[service], `${key}s`, read, { operation: `list ${noun}s`, path: root, query });
  const matches = (item: Readonly<Record<string, unknown>>): boolean =>
    Object.entries(query).every(([name, value]) => !(name in item) || [item[name]].flat().includes(value));
  return items.ok ? ok(items.value.filter(matches)) : items;
}

const Extensions = Type.Array(Type.Object({ alias: Type.String() }));

/** A cloud may have neither routers nor floating IPs. Only its list of extensions tells that from a fault. */
export async function ifRouting<Item>({ neutron }: Context, listed: Result<Item[]>): Promise<Result<Item[]>> {
  if (listed.ok || listed.fault.code !== "HTTPNotFound") return listed;
  const offered = await neutron.send(
    { operation: "list extensions", method: "GET", path: "/v2.0/extensions" },
    ({ json }) => fieldOf(json, "extensions", Extensions).some(({ alias }) => alias === "router"),
  );
  return offered.ok && !offered.value ? ok([]) : listed;
}

export function busy(message: string): ObjectOutcome {
  return { kind: "waiting", message, retryMs: 3000 };
}

async function send(context: Context, write: Write): Promise<ObjectOutcome> {
  const result = await context[write.service].send(write, write.answer ?? empty);
  if (result.ok) return { kind: "accepted" };
  const { fault } = result;
  if (fault.code === codes.immutable) return busy(fault.message);
  const done = fault.code === "SecurityGroupRuleExists" || (write.removes && saysMissing(fault, write.removes));
  return done ? { kind: "accepted" } : failed(fault);
}

/** In order, as far as they are accepted. */
export async function perform(context: Context, writes: readonly Write[]): Promise<ObjectOutcome> {
  for (const write of writes) {
    const outcome = await send(context, write);
    if (outcome.kind !== "accepted") return outcome;
  }
  return { kind: "accepted" };
}

export async function make(
  context: Context,
  collection: Collection,
  fields: object,
  deadline: number,
): Promise<ObjectOutcome> {
  const made = await context[collection.service].send(
    { ...post(collection, fields), deadline },
    one(collection.key, Identified),
  );
  // Names may now mean something else.
  context.catalog.forget();
  return made.ok ? { kind: "accepted", id: made.value.id } : failed(made.fault);
}

export function changesOf(needs: readonly Need[]): ObjectChange[] {
  return needs.map(({ write, ...change }) => ({ ...change, effect: write ? "inPlace" : "drift" }));
}

/** The request for the first need that can be met, if there is one. */
export async function firstWrite(context: Context, needs: readonly Need[]): Promise<Result<Write[]>> {
  const write = needs.find((need) => need.write)?.write;
  if (typeof write !== "function") return ok(write ? [write] : []);
  const resolved = await write(context);
  return resolved.ok ? ok([resolved.value]) : resolved;
}

/** A network whose name the project may not be able to see. */
export interface NetworkRef {
  readonly id: string;
  readonly name?: string;
}

export async function networkRef({ catalog }: Context, id: string): Promise<Result<NetworkRef>> {
  const network = await catalog.find("network", id);
  if (network.ok) return ok({ id, name: network.value.name });
  return network.fault.class === "InvalidSpec" ? ok({ id }) : network;
}

export function isNetwork(network: NetworkRef | undefined, reference: string): boolean {
  return network?.id === reference || network?.name === reference;
}

export function nameOf({ id, name }: NetworkRef): string {
  return name || id;
}
