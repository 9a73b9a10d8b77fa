import type { Fault } from "@hostwright/errors";
import type { Mark } from "../mark.ts";

export interface Address {
  readonly type: "InternalIP" | "ExternalIP";
  readonly address: string;
  /** The network that is routed to this server alone, such as Hetzner's IPv6 /64. */
  readonly prefix?: string;
}

export interface Disk {
  readonly name?: string;
  readonly wwn?: string;
  readonly serial?: string;
  readonly model?: string;
  readonly sizeBytes?: number;
  readonly rotational?: boolean;
}

export interface Hardware {
  readonly product?: string;
  readonly architecture?: string;
  readonly cpus?: number;
  readonly memoryMiB?: number;
  readonly firmware?: "BIOS" | "UEFI";
  readonly disks?: readonly Disk[];
  readonly nics?: readonly { readonly name?: string; readonly mac: string }[];
}

/** What a type of server has. What the provider cannot tell is left out. */
export interface MachineSize extends Pick<Hardware, "architecture" | "cpus" | "memoryMiB"> {
  /** Of the disk that the system is on. */
  readonly diskMiB?: number;
}

export interface FirmwareVersion {
  readonly component: string;
  readonly version: string;
}

/** A service that Hostwright asked for. The vendor keeps this, so it outlives the state. */
export interface ServiceReport {
  /**
   * `underWay` lasts until its result is known. `resumable` is a machine that a failure has left out of service, and
   * that a person has since allowed another service.
   */
  readonly stage: "underWay" | "failed" | "resumable";
  /** The `key` of each change that is being made, or that has failed. */
  readonly keys: readonly string[];
  /** What went wrong. */
  readonly message?: string;
}

export type ServerState =
  /** Created, and not yet through its first boot. */
  | "building"
  /** At rest, on or off, and ready for a request. */
  | "settled"
  /** Migrating, changing power, or any status that this provider does not know. */
  | "busy"
  /** The provider says that it is broken; `fault` has the reason. */
  | "failed"
  | "deleting";

/** One server as the provider last showed it. It holds no secret and no user data. */
export interface Server<Details = unknown> {
  readonly id: string;
  readonly name: string;
  readonly mark?: Mark;
  readonly state: ServerState;
  /** The provider's own word for its state. */
  readonly status: string;
  readonly power: "on" | "off" | "unknown";
  readonly fault?: Fault;
  readonly addresses: readonly Address[];
  /** As the vendor's cloud controller writes it on the Node. */
  readonly providerID: string;
  readonly location?: string;
  /** Why the provider would refuse to destroy it. Hostwright reports this and never lifts it. */
  readonly protection?: string;
  /** How a person has put it aside at the vendor, such as "it is in rescue mode". It is then left alone. */
  readonly setAside?: string;
  /** The vendor's word that it has never booted, which proves that it holds no data. */
  readonly neverBooted?: boolean;
  readonly service?: ServiceReport;
  /** Anything else that a person should know, such as a cancelled contract. */
  readonly notice?: string;
  /** Plain data for the provider's own pure functions. Keep it small: every server's is held in memory. */
  readonly details: Details;
}

/** A server without a mark, of which little but the id and the name could be read. */
export interface UnreadableServer extends Pick<Server, "id" | "name"> {
  /** Such as "protection is missing". */
  readonly problem: string;
}

export interface Listing<Details = unknown> {
  /** Every server of the account, marked or not. A listing that may be short is a fault instead. */
  readonly servers: readonly Server<Details>[];
  /** Those that `servers` leaves out. They stand in the way only of a host that has their name or adopts them. */
  readonly unreadable?: readonly UnreadableServer[];
  /** The vendor's id of the project, where it has one. */
  readonly accountId?: string;
}

/** The vendor itself, not a proxy, said that there is no such server. */
export interface Gone {
  readonly kind: "gone";
  /** Why, if that is known. */
  readonly fault?: Fault;
  /** The vendor's word that it never booted. */
  readonly neverBooted?: boolean;
}

export type Reading<Details = unknown> = { readonly kind: "present"; readonly server: Server<Details> } | Gone;
