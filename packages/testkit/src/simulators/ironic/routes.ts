import { requireUnlocked } from "./admission.ts";
import type { Conductor } from "./conductor.ts";
import { applyPatch, type Database, type PatchOperation } from "./database.ts";
import { describeDriver } from "./drivers.ts";
import { firstVersions, showBios, showFirmware } from "./firmware.ts";
import { fieldsAt, type Json, type NodeRecord, type PortRecord, Refusal, show } from "./model.ts";

export interface Site {
  readonly database: Database;
  readonly conductor: Conductor;
  readonly pageSize: number;
  /** The minor number of the API version that the request names. */
  readonly version: number;
}

export interface Asked {
  readonly method: string;
  readonly url: URL;
  readonly body: unknown;
}

export type Answer = readonly [status: number, body?: unknown];

const briefFields = ["uuid", "name", "instance_uuid", "maintenance", "power_state", "provision_state"];

function fieldsOf({ version }: Site, url: URL, standard: readonly string[] = fieldsAt(version)): readonly string[] {
  const names = url.searchParams.get("fields")?.split(",") ?? standard;
  const unknown = names.find((name) => !fieldsAt(version).includes(name));
  if (unknown) throw new Refusal(400, `Field ${unknown} is not a valid field.`);
  return names;
}

/** A full last page still has `next`, and the link drops every filter. */
function pageOf<Item>(site: Site, url: URL, all: Item[], uuidOf: (item: Item) => string): [Item[], { next?: string }] {
  const marker = url.searchParams.get("marker");
  const start = marker === null ? 0 : all.findIndex((item) => uuidOf(item) === marker) + 1;
  const kind = url.pathname.includes("ports") ? "Port" : "Node";
  if (marker !== null && start === 0) throw new Refusal(404, `${kind} ${marker} could not be found.`);
  const limit = Math.min(Number(url.searchParams.get("limit")) || site.pageSize, site.pageSize);
  const items = all.slice(start, start + limit);
  const last = items[limit - 1];
  return [items, last ? { next: `${url.origin}${url.pathname}?limit=${limit}&marker=${uuidOf(last)}` } : {}];
}

function listNodes(site: Site, url: URL): Answer {
  const names = fieldsOf(site, url, briefFields);
  const children = url.searchParams.get("include_children") === "true";
  const listed = [...site.database.nodes.values()].filter(({ fields }) => children || !fields.parent_node);
  const [nodes, next] = pageOf(site, url, listed, ({ fields }) => fields.uuid);
  return [200, { nodes: nodes.map((node) => show(node, names, site.conductor.settings)), ...next }];
}

function listPorts(site: Site, url: URL): Answer {
  const { database } = site;
  const nodeId = url.searchParams.get("node_uuid");
  const address = url.searchParams.get("address");
  const addressed =
    address === null ? [...(nodeId ? [] : database.ports.values())] : (database.ports.get(address) ?? []);
  const [ports, next] = pageOf(
    site,
    url,
    nodeId ? database.node(nodeId).ports : [addressed].flat(),
    ({ uuid }) => uuid,
  );
  return [200, { ports, ...next }];
}

function setMaintenance({ conductor }: Site, node: NodeRecord, changes: Json): Answer {
  requireUnlocked(node);
  conductor.record("edit", node);
  Object.assign(node.fields, changes);
  return [202];
}

function onNode(site: Site, node: NodeRecord, route: string, { url, body }: Asked): Answer | undefined {
  const { database, conductor } = site;
  const json = body as Json;
  switch (route) {
    case "GET ":
      return [200, show(node, fieldsOf(site, url), conductor.settings)];
    case "PATCH ":
      database.patchNode(node, body as PatchOperation[], url.searchParams.has("reset_interfaces"));
      return [200, show(node, fieldsAt(site.version), conductor.settings)];
    case "DELETE ":
      database.deleteNode(node);
      return [204];
    case "PUT states/provision":
      if (json.target === "service" && site.version < firstVersions.service)
        throw new Refusal(406, "Request not acceptable.");
      conductor.provision(node, json);
      return [202];
    case "PUT states/power":
      conductor.power(node, String(json.target));
      return [202];
    case "PUT states/raid":
      requireUnlocked(node);
      if (node.fields.raid_interface === "no-raid") {
        throw new Refusal(404, `Driver ${node.fields.driver} does not support raid (disabled or not implemented).`);
      }
      node.fields.target_raid_config = json;
      return [204];
    case "PUT maintenance":
      return setMaintenance(site, node, { maintenance: true, maintenance_reason: json?.reason ?? null });
    case "DELETE maintenance":
      return setMaintenance(site, node, { maintenance: false, maintenance_reason: null, fault: null });
    case "GET history":
      if (conductor.settings.project !== "lessee") return [200, { history: node.history }];
      throw new Refusal(403, '"baremetal:node:history:get" is disallowed by policy');
    case "GET bios":
      return [200, showBios(node)];
    case "GET firmware":
      return site.version < firstVersions.firmware ? undefined : [200, showFirmware(node)];
    case "GET inventory":
      if (node.inventory) return [200, { inventory: node.inventory, plugin_data: {} }];
      throw new Refusal(404, `Node inventory record for node ${node.fields.uuid} could not be found.`);
    default:
      return undefined;
  }
}

function onPort(site: Site, uuid: string, { method, body }: Asked): Answer | undefined {
  const port = [...site.database.ports.values()].find((found) => found.uuid === uuid);
  if (!port) throw new Refusal(404, `Port ${uuid} could not be found.`);
  if (method !== "DELETE") return method === "PATCH" ? patchPort(site, port, body) : undefined;
  site.database.deletePort(port);
  return [204];
}

function patchPort({ database }: Site, port: PortRecord, patch: unknown): Answer {
  const { maintenance, provision_state: state } = database.node(port.node_uuid).fields;
  if (!maintenance && !["enroll", "inspecting", "inspect wait", "manageable"].includes(state)) {
    throw new Refusal(
      409,
      `Port ${port.uuid} can not have any connectivity attributes updated. The current state is ${state}.`,
    );
  }
  applyPatch(port, patch as PatchOperation[]);
  return [200, port];
}

/** Undefined for a path that Ironic does not have. Throws a Refusal. */
export function route(site: Site, asked: Asked): Answer | undefined {
  const { method, url, body } = asked;
  const [version, collection, ident, ...rest] = url.pathname.split("/").filter(Boolean).map(decodeURIComponent);
  if (version !== "v1") return undefined;
  if (ident !== undefined) {
    if (collection === "nodes") return onNode(site, site.database.node(ident), `${method} ${rest.join("/")}`, asked);
    if (collection === "drivers") return [200, describeDriver(ident)];
    return collection === "ports" ? onPort(site, ident, asked) : undefined;
  }
  switch (`${method} ${collection}`) {
    case "GET nodes":
      return listNodes(site, url);
    case "GET ports":
      return listPorts(site, url);
    case "POST nodes": {
      const node = site.database.addNode(body as Json);
      site.conductor.record("create", node);
      return [201, show(node, fieldsAt(site.version), site.conductor.settings)];
    }
    case "POST ports":
      return [201, site.database.addPort(body as Json)];
    default:
      return undefined;
  }
}
