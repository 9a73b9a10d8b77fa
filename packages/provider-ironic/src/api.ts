import type { Reading } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import {
  type Call,
  checked,
  fieldOf,
  type ItemReader,
  itemsOf,
  markerPage,
  path,
  type Query,
  type Reply,
  readAllPages,
  type Stranger,
} from "@hostwright/provider-kit";
import { BiosSettings, DriverBody, EventBody, Firmware, Inventory, Paged, PortBody } from "./bodies.ts";
import { type Client, firstVersion } from "./client.ts";
import { hasCode } from "./errors.ts";
import type { Patch } from "./json-patch.ts";
import { type IronicServer, listedNode, nodeFields, serverOf, words } from "./node.ts";
import type { Port } from "./schema.ts";
import type { Details } from "./shape.ts";

export interface ListedPort {
  readonly id: string;
  readonly mac: string;
  readonly nodeId: string;
  readonly pxe: boolean;
  readonly physicalNetwork?: string;
  readonly createdAt: number;
}

export interface HistoryEvent {
  readonly id: string;
  readonly at: number;
  readonly isError: boolean;
  readonly words: string | undefined;
}

/** The implementations of a kind of interface that a driver has enabled. Undefined where this login may not ask. */
export type Driver = (kind: string) => readonly string[] | undefined;

function eventOf(json: unknown, place: string): HistoryEvent {
  const { uuid, created_at, severity, event } = checked(EventBody, json, place);
  return { id: uuid, at: Date.parse(created_at), isError: severity === "ERROR", words: words(event) };
}

type Extras = Pick<Call, "sensitive" | "deadline" | "query">;

function portOf(json: unknown, place?: string): ListedPort {
  const { uuid, address, node_uuid, pxe_enabled, physical_network, created_at } = checked(PortBody, json, place);
  const physicalNetwork = physical_network ?? undefined;
  return {
    id: uuid,
    mac: address.toLowerCase(),
    nodeId: node_uuid,
    pxe: pxe_enabled,
    physicalNetwork,
    createdAt: Date.parse(created_at),
  };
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

  /** Unless it is asked, Ironic leaves out every node that has a parent. */
  async listNodes(): Promise<Result<(IronicServer | Stranger)[]>> {
    const version = await this.#client.version();
    if (!version.ok) return version;
    const children = version.value >= firstVersion.parents || undefined;
    return this.#list("nodes", "/nodes", { fields: nodeFields(version.value), include_children: children }, listedNode);
  }

  async readNode(id: string): Promise<Result<Reading<Details>>> {
    const version = await this.#client.version();
    const read = version.ok ? await this.readFields(id, nodeFields(version.value), serverOf) : version;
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

  async speaks(feature: keyof typeof firstVersion): Promise<Result<boolean>> {
    const version = await this.#client.version();
    return version.ok ? ok(version.value >= firstVersion[feature]) : version;
  }

  /** The node's errors, the oldest first. Empty where this Ironic keeps none, or hides them from this login. */
  async readErrors(id: string): Promise<Result<HistoryEvent[]>> {
    const kept = await this.speaks("history");
    if (!kept.ok || !kept.value) return kept.ok ? ok([]) : kept;
    const events = await this.#list("history", path`/nodes/${id}/history`, { detail: true }, eventOf);
    if (!events.ok) return events.fault.status === 403 ? ok([]) : events;
    return ok(events.value.filter(({ isError }) => isError).sort((a, b) => a.at - b.at));
  }

  async readDriver(name: string): Promise<Result<Driver>> {
    const call = { operation: "read driver", method: "GET", path: path`/drivers/${name}` } as const;
    const read = await this.#client.send(call, ({ json }) => {
      const fields = checked(DriverBody, json);
      return (kind: string) => fields[`enabled_${kind}_interfaces`] ?? undefined;
    });
    return !read.ok && read.fault.status === 403 ? ok(() => undefined) : read;
  }

  /** Empty where this Ironic, or the node's inspect interface, keeps none. */
  async readInventory(id: string): Promise<Result<Inventory>> {
    const kept = await this.speaks("inventory");
    if (!kept.ok || !kept.value) return kept.ok ? ok({}) : kept;
    const call = { operation: "read inventory", method: "GET", path: path`/nodes/${id}/inventory` } as const;
    const read = await this.#client.send(call, ({ json }) => fieldOf(json, "inventory", Inventory));
    return !read.ok && hasCode(read.fault, "NodeInventoryNotFound") ? ok({}) : read;
  }

  /** Ironic's copy of each component's version. Empty where it hides that from this login. */
  async readFirmware(id: string): Promise<Result<Record<string, string>>> {
    const call = { operation: "read firmware", method: "GET", path: path`/nodes/${id}/firmware` } as const;
    const read = await this.#client.send(call, ({ json }) => {
      const firmware = fieldOf(json, "firmware", Firmware);
      // The API's documents spell `bios` and `bmc` in capitals.
      const named = (component: string): string => component.replace(/^\w+/, (kind) => kind.toLowerCase());
      return Object.fromEntries(
        firmware.flatMap(({ component, current_version: version }) =>
          version ? [[named(component), version.trim()]] : [],
        ),
      );
    });
    return !read.ok && read.fault.status === 403 ? ok({}) : read;
  }

  /** Ironic's copy of the BIOS settings. One that cannot be read back, such as a password, is null. */
  async readBios(id: string): Promise<Result<Map<string, string | null>>> {
    const call = { operation: "read BIOS settings", method: "GET", path: path`/nodes/${id}/bios` } as const;
    const read = await this.#client.send(call, ({ json }) => {
      const bios = fieldOf(json, "bios", BiosSettings);
      return new Map(bios.map(({ name, value }) => [name, value]));
    });
    return !read.ok && read.fault.status === 403 ? ok(new Map()) : read;
  }

  listPorts(filter: { readonly node_uuid?: string; readonly address?: string }): Promise<Result<ListedPort[]>> {
    return this.#list("ports", "/ports", { ...filter, fields: PortBody.required.join(",") }, portOf);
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

  deletePort(id: string): Promise<Result<true>> {
    return this.#client.send({ operation: "remove port", method: "DELETE", path: path`/ports/${id}` }, bodiless);
  }

  #put(operation: string, target: string, json: object, extras?: Extras): Promise<Result<true>> {
    return this.#client.send({ operation, method: "PUT", path: target, json, ...extras }, bodiless);
  }

  /** Ironic's `next` link drops filters, so each page repeats the query with a marker. */
  #list<Item extends { readonly id: string }>(
    collection: "nodes" | "ports" | "history",
    target: string,
    query: Query,
    read: ItemReader<Item>,
  ): Promise<Result<Item[]>> {
    const operation = `list ${collection}`;
    return readAllPages<Item, string>(operation, (marker) =>
      this.#client.send({ operation, method: "GET", path: target, query: { ...query, marker } }, ({ json }) =>
        markerPage(itemsOf(json, collection, read), Boolean(checked(Paged, json).next)),
      ),
    );
  }
}
