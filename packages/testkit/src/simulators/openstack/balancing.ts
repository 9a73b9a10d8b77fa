import { refuse } from "./api.ts";
import type { Cloud } from "./cloud.ts";
import type { Port } from "./networking.ts";

/** A balancer or one of its parts. `fields` are shown as they are. */
export interface Part {
  readonly id: string;
  readonly kind: "loadbalancer" | "listener" | "pool" | "healthmonitor" | "member";
  readonly project: string;
  /** The balancer of a listener or a pool, and the pool of a monitor or a member. */
  readonly parent?: Part;
  readonly port?: Port;
  readonly fields: Record<string, unknown>;
  status: "ACTIVE" | "ERROR" | "PENDING_CREATE" | "PENDING_UPDATE" | "PENDING_DELETE";
}

export const titles = {
  loadbalancer: "Load Balancer",
  listener: "Listener",
  pool: "Pool",
  healthmonitor: "Health Monitor",
  member: "Member",
};

export function balancerOf(part: Part): Part {
  return part.parent ? balancerOf(part.parent) : part;
}

/** Octavia's state. A balancer takes one change at a time, and is immutable until that has been carried out. */
export class Balancing {
  readonly parts = new Map<string, Part>();
  /** How many of the next changes end in ERROR. */
  comingFailures = 0;
  /** The ids of servers that run, and fail their health checks. */
  readonly failingServers = new Set<string>();
  readonly #cloud: Cloud;

  constructor(cloud: Cloud) {
    this.#cloud = cloud;
  }

  childrenOf(parent: Part, kind?: Part["kind"]): Part[] {
    return [...this.parts.values()].filter((part) => part.parent === parent && part.kind === (kind ?? part.kind));
  }

  demandMutable(part: Part, deleting = false): void {
    const { id, status } = balancerOf(part);
    if (status === "ACTIVE" || (deleting && status === "ERROR" && !part.parent)) return;
    refuse(409, `Load Balancer ${id} is immutable and cannot be updated.`);
  }

  drop(part: Part): void {
    for (const child of this.childrenOf(part)) this.drop(child);
    for (const { fields } of this.parts.values()) if (fields.default_pool_id === part.id) fields.default_pool_id = null;
    if (part.port) this.#cloud.net.removePort(part.port);
    this.parts.delete(part.id);
  }

  /** Carries out, after a while, what these pending parts wait for. A part that fails leaves its balancer ACTIVE. */
  begin(balancer: Part, pending: readonly Part[]): void {
    const fails = this.comingFailures > 0;
    if (fails) this.comingFailures--;
    for (const part of pending) this.parts.set(part.id, part);
    if (!pending.includes(balancer)) balancer.status = "PENDING_UPDATE";
    const date = (at: number): void => {
      balancer.fields.updated_at = new Date(at).toISOString().slice(0, 19);
    };
    date(this.#cloud.clock.now());
    this.#cloud.later(balancer.status === "PENDING_CREATE" ? "balancer" : "balancerChange", (at) => {
      date(at);
      if (!pending.includes(balancer)) balancer.status = "ACTIVE";
      for (const part of pending) {
        if (!fails && part.status === "PENDING_DELETE") this.drop(part);
        part.status = fails ? "ERROR" : "ACTIVE";
      }
    });
  }

  /** A member answers its monitor while a running server has its address. */
  healthOf(part: Part): string {
    const { fields, parent, status } = part;
    if (status === "PENDING_CREATE" || fields.admin_state_up === false) return "OFFLINE";
    if (part.kind !== "member" || parent === undefined) {
      const below = this.childrenOf(part).filter(({ kind }) => kind === "pool" || kind === "member");
      const states = below.map((child) => this.healthOf(child));
      if (states.length > 0 && states.every((state) => state === "ERROR")) return "ERROR";
      return states.some((state) => state === "ERROR" || state === "DEGRADED") ? "DEGRADED" : "ONLINE";
    }
    if (fields.weight === 0) return "DRAINING";
    if (this.childrenOf(parent, "healthmonitor").length === 0) return "NO_MONITOR";
    const answers = ({ server, fixedIps }: Port): boolean =>
      server?.vmState === "active" &&
      !server.task &&
      !this.failingServers.has(server.id) &&
      fixedIps.some(({ address }) => address === fields.address);
    return [...this.#cloud.net.ports.values()].some(answers) ? "ONLINE" : "ERROR";
  }
}
