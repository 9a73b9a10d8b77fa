import type { Clock } from "@hostwright/core";
import { type Fault, fail, fault, ok, type Result } from "@hostwright/errors";
import type { Api, ListedPort } from "./api.ts";
import { hasCode } from "./errors.ts";
import { setAll } from "./json-patch.ts";
import type { IronicServer } from "./node.ts";
import type { IronicSpec, Port } from "./schema.ts";
import { portsOf, takesSetup } from "./settings.ts";

const listingLifeMs = 60_000;

export function macConflict({ mac, nodeId }: ListedPort): Fault {
  const advice = "adopt that node, remove it from Ironic, or correct the Host";
  return fault("Conflict", "enrol node", `the MAC address ${mac} belongs to node ${nodeId}: ${advice}`);
}

export class Ports {
  readonly #api: Api;
  readonly #clock: Clock;
  #taken: { readonly at: number; readonly macs: Promise<Result<Set<string>>> } | undefined;

  constructor(api: Api, clock: Clock) {
    this.#api = api;
    this.#clock = clock;
  }

  /**
   * The first port that has one of the Host's addresses. A port too new to be seen makes `ensure` fail instead.
   * @param expected A node is to be adopted, so its port is asked for even if the last listing lacks it.
   */
  async findTaken(spec: IronicSpec, expected = false): Promise<Result<ListedPort | undefined>> {
    const taken = await this.#takenMacs();
    if (!taken.ok) return taken;
    for (const { mac } of portsOf(spec).filter(
      ({ mac }) => taken.value.has(mac) || (expected && mac === spec.bootMac),
    )) {
      const found = await this.#find(mac);
      if (!found.ok || found.value) return found;
    }
    return ok(undefined);
  }

  /** Gives the node the Host's ports, and takes back earlier ones. Others, such as those that inspection found, stay. */
  async ensure({ id: nodeId, status, details }: IronicServer, spec: IronicSpec): Promise<Result<unknown>> {
    const listed = await this.#api.listPorts({ node_uuid: nodeId });
    if (!listed.ok) return listed;
    if (listed.value.length > 0 && !listed.value.some(({ mac }) => mac === spec.bootMac)) {
      const macs = listed.value.map(({ mac }) => mac).join(", ");
      return fail(
        fault("Conflict", "check ports", `node ${nodeId} is another machine: it has ${macs}, not ${spec.bootMac}`),
      );
    }
    for (const wanted of portsOf(spec)) {
      const port = listed.value.find(({ mac }) => mac === wanted.mac);
      if (port && !takesSetup(status)) continue;
      const result = await (port ? this.#align(port, wanted) : this.#create(nodeId, wanted));
      if (!result.ok) return result;
    }
    const given = details.notes.ports?.split(" ") ?? [];
    return this.#remove(listed.value, spec, ({ mac }) => given.includes(mac));
  }

  /** For a node that has none yet. Says whether all were made. */
  async createAll(nodeId: string, spec: IronicSpec): Promise<boolean> {
    for (const port of portsOf(spec)) if (!(await this.#api.createPort(nodeId, port)).ok) return false;
    return true;
  }

  /** Removes the node's ports that the Host does not name and that `doomed` picks. */
  async prune(nodeId: string, spec: IronicSpec, doomed: (port: ListedPort) => boolean): Promise<Result<unknown>> {
    const listed = await this.#api.listPorts({ node_uuid: nodeId });
    return listed.ok ? this.#remove(listed.value, spec, doomed) : listed;
  }

  async #remove(
    ports: readonly ListedPort[],
    spec: IronicSpec,
    doomed: (port: ListedPort) => boolean,
  ): Promise<Result<unknown>> {
    const named = portsOf(spec).map(({ mac }) => mac);
    for (const { id } of ports.filter((port) => !named.includes(port.mac) && doomed(port))) {
      const removed = await this.#api.deletePort(id);
      if (!removed.ok) return removed;
    }
    return ok(undefined);
  }

  async #create(nodeId: string, wanted: Port): Promise<Result<unknown>> {
    const created = await this.#api.createPort(nodeId, wanted);
    if (created.ok || !hasCode(created.fault, "Duplicate")) return created;
    const owner = await this.#find(wanted.mac);
    return owner.ok && owner.value ? fail(macConflict(owner.value)) : created;
  }

  async #align(
    port: ListedPort,
    { pxe = port.pxe, physicalNetwork = port.physicalNetwork }: Port,
  ): Promise<Result<unknown>> {
    const patch = setAll("", {
      ...(pxe !== port.pxe && { pxe_enabled: pxe }),
      ...(physicalNetwork !== port.physicalNetwork && { physical_network: physicalNetwork }),
    });
    return patch.length === 0 ? ok(undefined) : this.#api.patchPort(port.id, patch);
  }

  async #find(address: string): Promise<Result<ListedPort | undefined>> {
    const found = await this.#api.listPorts({ address });
    return found.ok ? ok(found.value.find(({ mac }) => mac === address)) : found;
  }

  /** One listing serves every enrolment of the next minute. */
  async #takenMacs(): Promise<Result<Set<string>>> {
    const now = this.#clock.now();
    if (!this.#taken || now - this.#taken.at > listingLifeMs) {
      const listing = this.#api.listPorts({});
      this.#taken = {
        at: now,
        macs: listing.then((all) => (all.ok ? ok(new Set(all.value.map(({ mac }) => mac))) : all)),
      };
    }
    const macs = await this.#taken.macs;
    if (!macs.ok) this.#taken = undefined;
    return macs;
  }
}
