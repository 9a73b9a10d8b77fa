import type { Cloud, Health, ResourceChange } from "./cloud.ts";
import { locationOf, resourceOf } from "./create.ts";
import type { Machine } from "./project.ts";
import { notFound } from "./refusal.ts";
import { type Collection, type Managed, type Resource, singular } from "./resources.ts";
import { dispatch } from "./routes.ts";

/** A body of Hetzner's, as JSON. */
export type Shown = { readonly id: number; readonly name: string } & Readonly<Record<string, unknown>>;

export interface Extras extends Partial<Pick<Resource, "labels" | "location" | "holder" | "family" | "autoDelete">> {
  /** Puts a load balancer in this network. Servers then join it by their private addresses. */
  readonly network?: number;
}

/** The least that a create needs. The nth network has the range 10.n.0.0/16, so that a server can join several. */
function plainRequest(collection: Collection, n: number, { location, network }: Extras): object | undefined {
  const { name, network_zone } = locationOf({ location });
  const ip_range = `10.${n}.0.0/16`;
  const requests: Partial<Record<Collection, object>> = {
    networks: { ip_range, subnets: [{ type: "cloud", ip_range, network_zone }] },
    firewalls: {},
    placement_groups: { type: "spread" },
    load_balancers: { load_balancer_type: "lb11", location: name, network },
  };
  return requests[collection];
}

/**
 * Our project, as a person or another tool uses it. The API's rules hold, and a refusal is thrown. But a change takes
 * no time, spends no request, and is not among the `changes` or the simulator's `deeds`.
 */
export class CloudConsole {
  readonly #cloud: Cloud;

  constructor(cloud: Cloud) {
    this.#cloud = cloud;
  }

  /** What requests have done to networks, firewalls, placement groups and load balancers. */
  get changes(): readonly ResourceChange[] {
    return this.#cloud.changes;
  }

  /** Any call of the API, such as `send("DELETE", "/networks/7")`. */
  send(method: string, path: string, body: object = {}): Readonly<Record<string, unknown>> {
    const cloud = this.#cloud;
    const url = new URL(`/v1${path}`, "http://console.invalid");
    cloud.agenda.runUntil(cloud.clock.now());
    cloud.byHand = true;
    try {
      const [, reply = {}] = dispatch(method, url, {
        cloud,
        project: cloud.projects.ours,
        largestPage: Infinity,
        body,
      });
      cloud.agenda.runUntil(cloud.clock.now());
      return structuredClone({ ...reply });
    } finally {
      cloud.byHand = false;
    }
  }

  /** Returns the new id. */
  create(collection: Managed, request: object): number {
    return (this.send("POST", `/${collection}`, request)[singular(collection)] as Shown).id;
  }

  /** One action, such as `act("firewalls", id, "set_rules", {rules: []})`. */
  act(collection: Managed, id: number | string, verb: string, request?: object): void {
    this.send("POST", `/${collection}/${id}/actions/${verb}`, request);
  }

  show(collection: Managed, id: number | string): Shown {
    return this.send("GET", `/${collection}/${id}`)[singular(collection)] as Shown;
  }

  /** All that there is, even what listings do not show yet. */
  list(collection: Managed): Shown[] {
    this.#cloud.agenda.runUntil(this.#cloud.clock.now());
    return this.#cloud.projects.ours.all(collection).map(({ id }) => this.show(collection, id));
  }

  /** Adds a plain one of anything, and returns its id. */
  add(collection: Collection, name: string, extras: Extras = {}): number {
    const request = plainRequest(collection, this.#cloud.projects.ours.all("networks").length, extras);
    if (request) return this.create(collection as Managed, { ...request, name, labels: extras.labels });
    return this.#cloud.projects.ours.add({ ...this.#cloud.newResource(collection, name), ...extras }).id;
  }

  attach(machine: Machine, id: number): void {
    const { project } = machine;
    const resource = project.resources.get(id) ?? notFound("resource");
    const subject = { type: "server", server: { id: machine.id } };
    if (resource.collection === "floating_ips") resource.holder = machine.id;
    else if (resource.collection === "firewalls") machine.firewalls.add(resourceOf(project, "firewalls", id));
    else if (resource.collection === "placement_groups")
      this.#cloud.place(machine, resourceOf(project, "placement_groups", id));
    else {
      const use_private_ip = resourceOf(project, "load_balancers", id).attachment !== undefined;
      this.act("load_balancers", id, "add_target", { ...subject, use_private_ip });
    }
  }

  /**
   * Decides what health checks find, until it is called with undefined. Otherwise a running server is healthy.
   * @param target A server's id, or an IP target's address.
   */
  setHealth(target: string, health: Health | undefined): void {
    if (health) this.#cloud.health.set(target, health);
    else this.#cloud.health.delete(target);
  }

  /** The project's owner has a dedicated server at this public address, so it can be a target. */
  ownAddress(ip: string): void {
    this.#cloud.dedicatedIps.add(ip);
  }

  limit(collection: Managed, count: number): void {
    this.#cloud.limits[collection] = count;
  }
}
