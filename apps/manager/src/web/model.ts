// What the page is sent. Every field is picked by name, so that nothing added to a spec or a record leaks into it.

export type Tone = "blocked" | "stalled" | "unknown" | "working" | "ready";

export type Tally = Record<Tone, number>;

export type ListName = "hosts" | "objects" | "orphans" | "history";

export interface Verdict {
  readonly tone: Tone;
  readonly reason: string;
  readonly message: string;
}

export interface Row extends Verdict {
  readonly name: string;
  readonly provider?: string;
  readonly held: boolean;
  readonly drifted: boolean;
}

export interface HostRow extends Row {
  readonly provider: string;
  readonly pool?: string;
  readonly phase: string;
  readonly address?: string;
}

/** A network, firewall, placement group, load balancer or address pool. */
export interface ObjectRow extends Row {
  /** As commands take it, such as "loadbalancer/api". */
  readonly id: string;
  readonly kind: string;
  readonly address?: string;
  /** Such as "2 of 3 targets healthy". */
  readonly extent?: string;
}

export interface OrphanRow {
  readonly name: string;
  readonly provider: string;
  readonly pool?: string;
  readonly serverId: string;
}

export interface Page<T> {
  readonly count: number;
  readonly page: number;
  readonly pageSize: number;
  readonly rows: readonly T[];
}

/** One cause of a concern, in the words of the first host that has it. */
export interface Cause {
  /** It stays the same for as long as the cause lasts. */
  readonly id: string;
  readonly message: string;
  readonly command?: string;
  /** The first few hosts that have it, and how many more do. */
  readonly hosts?: { readonly shown: readonly string[]; readonly more: number };
}

/** Something that a person should look at. Hosts with the same reason make one. */
export interface Concern {
  readonly id: string;
  readonly tone: Tone;
  readonly title: string;
  readonly causes: readonly Cause[];
  /** How many hosts have causes that there is no room for. */
  readonly more?: number;
  /** Text that is shown as it is, such as the faults of a revision. */
  readonly lines?: readonly string[];
  /** Finds exactly what is concerned. */
  readonly link?: { readonly list: ListName; readonly q: string } | { readonly object: string };
}

export interface Group extends Verdict {
  readonly name: string;
  readonly hosts: Tally;
}

export interface ProviderCard extends Group {
  readonly type: string;
  /** False if another replica has it, and with it the listing and the budgets. */
  readonly leads: boolean;
  readonly listedAt?: number;
  readonly budgets: readonly { readonly bucket?: string; readonly perHour: number; readonly remaining: number }[];
}

export interface PoolCard extends Group {
  readonly wanted: number;
  readonly members: number;
  readonly ready: number;
  readonly updated: number;
}

export interface Certificate {
  readonly cluster: string;
  readonly name: string;
  readonly nodeName?: string;
  readonly reason: string;
  readonly since: number;
}

export interface FleetView {
  /** The manager's time, which ages are counted from. */
  readonly now: number;
  readonly source?: { readonly location: string; readonly revision?: string; readonly healthy: boolean };
  readonly hosts: Tally;
  /** Of the hosts that match the rest of the query, so that each count is what choosing that phase finds. */
  readonly phases: readonly (readonly [phase: string, count: number])[];
  readonly concerns: readonly Concern[];
  readonly providers: readonly ProviderCard[];
  readonly pools: readonly PoolCard[];
  readonly clusters: readonly (Verdict & { readonly name: string; readonly facts: Facts })[];
  readonly certificates: { readonly count: number; readonly oldest: readonly Certificate[] };
  /** What is wrong with the query. */
  readonly hint?: string;
  /** One page each of the hosts, objects and orphans that match the query. */
  readonly found: Page<HostRow>;
  readonly objects: Page<ObjectRow>;
  readonly orphans: Page<OrphanRow>;
  /** The orphans beyond those that the providers' statuses name. */
  readonly unnamedOrphans: number;
}

export type Facts = readonly (readonly [label: string, value: string])[];

export interface Target {
  readonly host?: string;
  readonly where: string;
  readonly health: "healthy" | "unhealthy" | "unknown" | "withdrawn";
}

/** Of a host or an object. */
export interface Detail extends Verdict {
  readonly subtitle: string;
  readonly drift?: string;
  readonly advice: readonly string[];
  readonly targets?: readonly Target[];
  readonly sections: readonly { readonly title: string; readonly facts: Facts }[];
  /** Newest first. */
  readonly timeline: readonly { readonly at: number; readonly reason: string; readonly message: string }[];
}

export interface HistoryRow {
  readonly id: string;
  readonly at: number;
  readonly name: string;
  /** The panel that it opens. */
  readonly link?: { readonly host: string } | { readonly object: string };
  readonly action: string;
  readonly serverId?: string;
  readonly reason: string;
  readonly revision?: string;
  readonly actor?: string;
}

export interface HistoryView extends Page<HistoryRow> {
  /** False until the store has answered. */
  readonly read: boolean;
  /** Why the store cannot be read. The rows are then the last that could be. */
  readonly problem?: string;
}
