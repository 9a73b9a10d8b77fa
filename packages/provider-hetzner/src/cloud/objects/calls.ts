import {
  type CloudObject,
  decodeMark,
  type ExistingObjectTask,
  type ObjectOutcome,
  type ObjectTask,
  sameMark,
  second,
} from "@hostwright/core";
import { type Fault, fail, fault, ok, type Result } from "@hostwright/errors";
import { checked, failed, fieldOf, type ItemReader, itemOf, maybe, path } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { type Account, act } from "../account.ts";
import { ActionBodies, ActionBody } from "../action-body.ts";
import { isNotFound, Named } from "../client.ts";
import { Labels, markPrefix, withMark } from "../labels.ts";

export const objectFields = { ...Named.properties, labels: Labels };
/** Only networks and load balancers can be protected. */
export const protectedFields = { ...objectFields, protection: Type.Object({ delete: Type.Boolean() }) };
type ObjectBody = Type.Static<Type.TObject<typeof objectFields>> & {
  readonly protection?: { readonly delete: boolean };
};

/** A create starts several actions, one, or none. */
const Started = Type.Object({ action: maybe(ActionBody), actions: maybe(ActionBodies) });

/** What the four kinds show alike. */
export function commonOf(body: ObjectBody): Pick<CloudObject, "id" | "name" | "mark" | "state" | "protection"> {
  const mark = decodeMark(body.labels, markPrefix);
  return {
    id: String(body.id),
    name: body.name,
    ...(mark && { mark }),
    state: "settled",
    ...(body.protection?.delete && { protection: "delete protection is on" }),
  };
}

export function serverUser(id: number): CloudObject["usedBy"][number] {
  return { what: `server ${id}`, serverId: String(id) };
}

/** An object takes one change at a time, and a firewall counts as in use for a while after its last server. */
const passingCodes = ["conflict", "locked", "resource_in_use"];

function refused(refusal: Fault): ObjectOutcome {
  if (!passingCodes.includes(refusal.code ?? "")) return failed(refusal);
  return { kind: "waiting", message: refusal.message, retryMs: 3 * second };
}

function outcomeOf(result: Result<unknown>): ObjectOutcome {
  return result.ok ? { kind: "accepted" } : refused(result.fault);
}

type Collection = "networks" | "firewalls" | "placement_groups" | "load_balancers";

/** The requests that are the same for networks, firewalls, placement groups and load balancers. */
export class Calls<Body extends ObjectBody, Details> {
  readonly #account: Account;
  readonly #collection: Collection;
  readonly #body: ItemReader<Body>;
  readonly #decode: (body: Body) => CloudObject<Details>;
  /** The key of one in a reply, and how messages call it. */
  readonly #key: string;
  readonly #noun: string;
  /** The id that the last create of each name gave. */
  readonly #created = new Map<string, string>();

  constructor(
    account: Account,
    collection: Collection,
    body: ItemReader<Body>,
    decode: (body: Body) => CloudObject<Details>,
  ) {
    this.#account = account;
    this.#collection = collection;
    this.#body = body;
    this.#decode = decode;
    this.#key = collection.slice(0, -1);
    this.#noun = this.#key.replace("_", " ");
  }

  readonly common = {
    list: () => this.#list(),
    read: (id: string) => this.read(id),
    mark: (task: ExistingObjectTask) => this.relabel(task, (labels) => withMark(labels, task.mark)),
    delete: ({ object }: ExistingObjectTask) => this.#delete(object.id),
  };

  async #list(): Promise<Result<CloudObject<Details>[]>> {
    await this.#account.actions.poll();
    return this.#account.client.list(this.#collection, (value, place) => this.#qualified(this.#body(value, place)));
  }

  async read(id: string): Promise<Result<CloudObject<Details> | undefined>> {
    await this.#account.actions.catchUp(this.#path(id));
    const read = await this.#get(id, (body) => this.#qualified(body));
    return read.ok || !isNotFound(read.fault) ? read : ok(undefined);
  }

  async #delete(id: string): Promise<ObjectOutcome> {
    const call = { operation: `delete ${this.#noun}`, method: "DELETE", path: this.#path(id) } as const;
    const deleted = await this.#account.client.sendBodiless(call);
    return !deleted.ok && isNotFound(deleted.fault) ? { kind: "accepted" } : outcomeOf(deleted);
  }

  async create(
    { subject: { name }, mark, deadline }: ObjectTask & { readonly deadline: number },
    fields: object,
    labels: Labels = {},
  ): Promise<ObjectOutcome> {
    const { client, actions, catalog } = this.#account;
    const operation = `create ${this.#noun}`;
    // What failed late is gone again, so this is the only place where its reason can be told.
    const late = actions.takeFault(this.#path(this.#created.get(name) ?? ""), operation);
    if (late) return failed(late);
    const json = { ...fields, name, labels: withMark(labels, mark) };
    const created = await client.send(
      { operation, method: "POST", path: `/${this.#collection}`, json, deadline },
      (reply) => {
        const { action, actions } = checked(Started, reply);
        return { id: String(fieldOf(reply, this.#key, Named).id), started: actions ?? (action ? [action] : []) };
      },
    );
    if (!created.ok) {
      catalog.expire();
      return failed(created.fault);
    }
    const { id, started } = created.value;
    this.#created.set(name, id);
    actions.follow(this.#path(id), operation, started);
    return { kind: "accepted", id };
  }

  async act({ id }: CloudObject, operation: string, verb: string, json?: object): Promise<ObjectOutcome> {
    const call = { operation, method: "POST", path: `${this.#path(id)}/actions/${verb}`, json } as const;
    const outcome = await act(this.#account, this.#path(id), call, this.#noun);
    return outcome.kind === "failed" ? refused(outcome.fault) : outcome;
  }

  async put({ id }: CloudObject, json: object): Promise<ObjectOutcome> {
    const call = { operation: `update ${this.#noun}`, method: "PUT", path: this.#path(id), json } as const;
    return outcomeOf(await this.#account.client.send(call, (reply) => fieldOf(reply, this.#key, Named)));
  }

  /** For a request that replaces a whole set: what is there at this moment, unless somebody else has marked it. */
  async fresh({ object, mark }: ExistingObjectTask): Promise<Result<Body>> {
    const read = await this.#get(object.id, (body) => ({ body, present: this.#decode(body).mark }));
    if (!read.ok) return read;
    const { body, present } = read.value;
    if (!present || sameMark(present, object.mark) || sameMark(present, mark)) return ok(body);
    const message = `it has just been marked for ${present.host} of fleet ${present.fleet}`;
    return fail(fault("Conflict", `update ${this.#noun}`, message));
  }

  async relabel(task: ExistingObjectTask, edit: (labels: Labels) => Labels): Promise<ObjectOutcome> {
    const body = await this.fresh(task);
    return body.ok ? this.put(task.object, { labels: edit(body.value.labels) }) : failed(body.fault);
  }

  #path(id: string): string {
    return path`/${this.#collection}/${id}`;
  }

  #get<T>(id: string, decode: (body: Body) => T): Promise<Result<T>> {
    return this.#account.client.send(
      { operation: `read ${this.#noun}`, method: "GET", path: this.#path(id) },
      (reply) => decode(itemOf(reply, this.#key, this.#body)),
    );
  }

  /** Only its actions tell that an object is in the middle of a change. */
  #qualified(body: Body): CloudObject<Details> {
    const object = this.#decode(body);
    return this.#account.actions.isRunning(this.#path(object.id)) ? { ...object, state: "busy" } : object;
  }
}
