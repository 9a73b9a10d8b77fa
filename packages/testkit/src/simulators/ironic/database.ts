import { requireUnlocked, requireUnprotected } from "./admission.ts";
import type { Conductor } from "./conductor.ts";
import { settleInterfaces } from "./drivers.ts";
import {
  type Json,
  type Machine,
  type NodeRecord,
  newMachine,
  newNode,
  type PortRecord,
  Refusal,
  timestamp,
  writableFields,
} from "./model.ts";

export interface PatchOperation {
  readonly op: string;
  readonly path: string;
  readonly value?: unknown;
}

const updatableInTransition = /failed$|^verifying$|^inspect wait$/;
const takesInterfaces = ["enroll", "inspecting", "inspect wait", "manageable", "available"];
const removable = ["enroll", "manageable", "available", "adopt failed"];

function requireKnown(names: readonly string[]): void {
  const unknown = names.find((name) => !writableFields.includes(name));
  if (unknown) throw new Refusal(400, `Additional properties are not allowed ('${unknown}' was unexpected)`);
}

/** For paths of one or two segments, which is as deep as a node's fields are patched. */
export function applyPatch(document: Json, patch: readonly PatchOperation[]): void {
  for (const { op, path, value } of patch) {
    if (!/^(\/[\w-]+)+$/.test(path)) throw new Refusal(400, `Schema error for patch: '${path}' does not match`);
    const [, field = "", key] = path.split("/");
    const parent = key === undefined ? document : (document[field] as Json);
    if (op !== "add" && !((key ?? field) in parent)) {
      throw new Refusal(400, `Couldn't apply patch '${op} ${path}'. Reason: can't ${op} a non-existent object`);
    }
    if (op === "remove" && key !== undefined) delete parent[key];
    else parent[key ?? field] = value ?? null;
  }
}

/** Ironic's nodes and ports, and the rack that they stand for. */
export class Database {
  readonly nodes = new Map<string, NodeRecord>();
  /** By MAC address. */
  readonly ports = new Map<string, PortRecord>();
  readonly rack = new Map<string, Machine>();
  /** The MAC address of the machine that a BMC's address leads to. Any other leads to that of the node's first port. */
  readonly bmcs = new Map<unknown, string>();
  readonly #byName = new Map<unknown, NodeRecord>();
  readonly #conductor: Conductor;
  readonly #random: () => number;

  constructor(conductor: Conductor, random: () => number) {
    this.#conductor = conductor;
    this.#random = random;
  }

  /** Every MAC address has a machine, which is off and has used disks until something is done to it. */
  machine(mac: string): Machine {
    const machine = this.rack.get(mac) ?? newMachine(mac);
    this.rack.set(mac, machine);
    return machine;
  }

  node(ident: string, status = 404): NodeRecord {
    const node = this.nodes.get(ident) ?? this.#byName.get(ident);
    if (!node) throw new Refusal(status, `Node ${ident} could not be found.`);
    return node;
  }

  addNode({ uuid = this.#uuid(), ...given }: Json): NodeRecord {
    requireKnown(Object.keys(given));
    settleInterfaces(given);
    this.#requireFreeName(given.name);
    if (this.nodes.has(String(uuid))) throw new Refusal(409, `A node with UUID ${uuid} already exists.`);
    const node = newNode({ ...given, uuid });
    this.nodes.set(node.fields.uuid, node);
    if (given.name) this.#byName.set(given.name, node);
    return node;
  }

  patchNode(node: NodeRecord, patch: readonly PatchOperation[], resetInterfaces: boolean): void {
    const { fields } = node;
    if (fields.target_provision_state && !updatableInTransition.test(fields.provision_state)) {
      throw new Refusal(409, `Node ${fields.uuid} can not be updated while a state transition is in progress.`);
    }
    const patched = structuredClone(fields);
    for (const name of resetInterfaces ? Object.keys(patched) : [])
      if (name.endsWith("_interface")) patched[name] = null;
    applyPatch(patched, patch);
    requireKnown(patch.map(({ path }) => path.split("/")[1] ?? ""));
    settleInterfaces(patched);
    if (patch.some(({ path }) => path.endsWith("_interface")) && !takesInterfaces.includes(fields.provision_state)) {
      throw new Refusal(
        409,
        `Node ${fields.uuid} can not have an interface updated unless it is in one of allowed states`,
      );
    }
    if (this.#conductor.settings.patchSetsParent) patched.parent_node = fields.uuid;
    requireUnlocked(node);
    if (patched.name !== fields.name) this.#requireFreeName(patched.name);
    this.#conductor.record("edit", node);
    if (!patched.maintenance) Object.assign(patched, { maintenance_reason: null, fault: null });
    this.#byName.delete(fields.name);
    if (patched.name) this.#byName.set(patched.name, node);
    node.fields = patched;
    this.#connect(node);
  }

  deleteNode(node: NodeRecord): void {
    const { uuid, maintenance, instance_uuid: instance, provision_state: state } = node.fields;
    requireUnlocked(node);
    if (instance && !maintenance) throw new Refusal(409, `Node ${uuid} is associated with instance ${instance}.`);
    requireUnprotected(node);
    if (!maintenance && !removable.includes(state)) {
      throw new Refusal(409, `Can not delete node "${uuid}" while it is in provision state "${state}".`);
    }
    this.#conductor.record("delete", node);
    this.forget(node);
  }

  forget(node: NodeRecord): void {
    node.removed = true;
    this.nodes.delete(node.fields.uuid);
    this.#byName.delete(node.fields.name);
    for (const { address } of node.ports) this.ports.delete(address);
  }

  addPort(given: Json): PortRecord {
    const node = this.node(String(given.node_uuid), 400);
    const address = String(given.address).toLowerCase();
    requireUnlocked(node);
    if (this.ports.has(address)) throw new Refusal(409, `A port with MAC address ${address} already exists.`);
    const defaults = {
      uuid: this.#uuid(),
      pxe_enabled: true,
      physical_network: null,
      created_at: timestamp(this.#conductor.now),
    };
    const port = { ...defaults, ...given, address, node_uuid: node.fields.uuid };
    this.ports.set(address, port);
    node.ports.push(port);
    this.#connect(node);
    return port;
  }

  deletePort(port: PortRecord): void {
    const { ports } = this.node(port.node_uuid);
    ports.splice(ports.indexOf(port), 1);
    this.ports.delete(port.address);
  }

  #connect(node: NodeRecord): void {
    const address = Object.entries(node.fields.driver_info).find(([key]) => key.endsWith("_address"))?.[1];
    const mac = this.bmcs.get(address) ?? node.ports[0]?.address;
    if (mac) node.machine = Object.assign(this.machine(mac), { node });
  }

  #requireFreeName(name: unknown): void {
    if (this.#byName.has(name)) throw new Refusal(409, `A node with name ${name} already exists.`);
  }

  #uuid(): string {
    return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => Math.floor(this.#random() * 16).toString(16));
  }
}
