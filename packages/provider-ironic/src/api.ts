import type { Reading } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { type Call, path, type Query, type Reply, readAllPages } from "@hostwright/provider-kit";
import { type Client, inventoryVersion } from "./client.ts";
import { hasCode } from "./errors.ts";
import type { Inventory } from "./hardware.ts";
import type { Patch } from "./json-patch.ts";
import { type IronicServer, nodeFields, serverOf } from "./node.ts";
import type { Port } from "./schema.ts";
import type { Details } from "./shape.ts";

export interface ListedPort {
  readonly id: string;
  readonly mac: string;
  readonly nodeId: string;
  readonly pxe: boolean;
  readonly physicalNetwork?: string;
}

interface RawPort {
  readonly uuid: string;
  readonly address: string;
  readonly node_uuid: string;
  readonly pxe_enabled: boolean;
  readonly physical_network: string | null;
}

type Extras = Pick<Call, "sensitive" | "deadline" | "query">;

function portOf(json: unknown): ListedPort {
  const { uuid, address, node_uuid, pxe_enabled, physical_network } = json as RawPort;
  const physicalNetwork = physical_network ?? undefined;
  return { id: uuid, mac: address.toLowerCase(), nodeId: node_uuid, pxe: pxe_enabled, physicalNetwork };
}

/** A proxy's page comes with 200, so it cannot pass for one of these. */
function bodiless({ status }: Reply): true | undefined {
  return status === 202 || status === 204 || undefined;
}

/** Ironic's resources, one method a request. */
export class Api {
  readonly #client: Client;

  constructor(client: Client) {
    this.#client = client;
  }

  listNodes(): Promise<Result<IronicServer[]>> {
    return this.#list("nodes", { fields: nodeFields }, serverOf);
  }

  async readNode(id: string): Promise<Result<Reading<Details>>> {
    const read = await this.readFields(id, nodeFields, serverOf);
    if (read.ok) return ok({ kind: "present", server: read.value });
    return hasCode(read.fault, "NodeNotFound") ? ok({ kind: "gone" }) : read;
  }

  readFields<T>(id: string, fields: string, decode: (json: unknown) => T | undefined): Promise<Result<T>> {
    const call = { operation: "read node", method: "GET", path: path`/nodes/${id}`, query: { fields } } as const;
    return this.#client.send(call, ({ json }) => decode(json));
  }

  createNode(json: object, extras: Extras): Promise<Result<IronicServer>> {
    const call = { operation: "enrol node", method: "POST", path: "/nodes", json, ...extras } as const;
    return this.#client.send(call, (reply) => serverOf(reply.json));
  }

  patchNode(id: string, json: Patch, extras?: Extras): Promise<Result<IronicServer>> {
    const call = { operation: "update node", method: "PATCH", path: path`/nodes/${id}`, json, ...extras } as const;
    return this.#client.send(call, (reply) => serverOf(reply.json));
  }

  deleteNode(id: string): Promise<Result<true>> {
    return this.#client.send({ operation: "remove node", method: "DELETE", path: path`/nodes/${id}` }, bodiless);
  }

  provision(operation: string, id: string, json: object, extras?: Extras): Promise<Result<true>> {
    return this.#put(operation, path`/nodes/${id}/states/provision`, json, extras);
  }

  setPower(id: string, json: { readonly target: string; readonly timeout?: number }): Promise<Result<true>> {
    return this.#put("change power", path`/nodes/${id}/states/power`, json);
  }

  setRaid(id: string, json: object): Promise<Result<true>> {
    return this.#put("set RAID", path`/nodes/${id}/states/raid`, json);
  }

  setMaintenance(id: string, reason: string): Promise<Result<true>> {
    return this.#put("set maintenance", path`/nodes/${id}/maintenance`, { reason });
  }

  /** Empty where this Ironic, or the node's inspect interface, keeps none. */
  async readInventory(id: string): Promise<Result<Inventory>> {
    const version = await this.#client.version();
    if (!version.ok) return version;
    if (version.value < inventoryVersion) return ok({});
    const call = { operation: "read inventory", method: "GET", path: path`/nodes/${id}/inventory` } as const;
    const read = await this.#client.send(
      call,
      ({ json }) => (json as { inventory?: Inventory }).inventory ?? undefined,
    );
    return !read.ok && hasCode(read.fault, "NodeInventoryNotFound") ? ok({}) : read;
  }

  listPorts(filter: { readonly node_uuid?: string; readonly address?: string }): Promise<Result<ListedPort[]>> {
    return this.#list("ports", { ...filter, fields: "uuid,address,node_uuid,pxe_enabled,physical_network" }, portOf);
  }

  createPort(nodeId: string, { mac, pxe = false, physicalNetwork }: Port): Promise<Result<ListedPort>> {
    const json = { node_uuid: nodeId, address: mac, pxe_enabled: pxe, physical_network: physicalNetwork };
    const call = { operation: "create port", method: "POST", path: "/ports", json } as const;
    return this.#client.send(call, (reply) => portOf(reply.json));
  }

  patchPort(id: string, json: Patch): Promise<Result<ListedPort>> {
    const call = { operation: "update port", method: "PATCH", path: path`/ports/${id}`, json } as const;
    return this.#client.send(call, (reply) => portOf(reply.json));
  }

  #put(operation: string, target: string, json: object, extras?: Extras): Promise<Result<true>> {
    return this.#client.send({ operation, method: "PUT", path: target, json, ...extras }, bodiless);
  }

  /** Ironic's `next` link drops filters, so each page repeats the query with a marker. */
  #list<Item extends { readonly id: string }>(
    collection: "nodes" | "ports",
    query: Query,
    decode: (json: unknown) => Item,
  ): Promise<Result<Item[]>> {
    const operation = `list ${collection}`;
    return readAllPages<Item, string>(operation, (marker) =>
      this.#client.send({ operation, method: "GET", path: `/${collection}`, query: { ...query, marker } }, (reply) => {
        const page = reply.json as Record<typeof collection, unknown[]> & { next?: string };
        const items = page[collection].map(decode);
        return { items, next: page.next ? items.at(-1)?.id : undefined };
      }),
    );
  }
}
