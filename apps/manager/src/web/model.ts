// What the page is sent. Every field is picked by name, so that nothing added to a spec or a record leaks into it.

export type Tone = "blocked" | "stalled" | "unknown" | "working" | "ready";

export type Tally = Record<Tone, number>;

export interface Verdict {
  readonly tone: Tone;
  readonly reason: string;
  readonly message: string;
}

export interface HostRow extends Verdict {
  readonly name: string;
  readonly provider: string;
  readonly pool?: string;
  readonly phase: string;
  readonly address?: string;
  readonly held: boolean;
  readonly drifted: boolean;
}

/** Something that a person should look at. Hosts with the same trouble make one. */
export interface Concern {
  readonly tone: Tone;
  readonly title: string;
  readonly message: string;
  /** The first few of the things concerned, and how many more there are. */
  readonly items?: { readonly kind: "hosts" | "text"; readonly shown: readonly string[]; readonly more: number };
  /** Finds all the hosts concerned. */
  readonly query?: string;
  readonly command?: string;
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
  readonly ready: number;
}

/** A network, firewall, placement group or load balancer. */
export interface ObjectCard extends Verdict {
  readonly name: string;
  readonly provider: string;
  /** Its range, its addresses or its number of rules. */
  readonly detail?: string;
  readonly drifted: boolean;
  readonly targets?: {
    readonly count: number;
    readonly healthy: number;
    /** The first few of the others. */
    readonly ailing: readonly { readonly name: string; readonly host?: string; readonly health: string }[];
  };
}

export interface ObjectCards {
  readonly count: number;
  readonly first: readonly ObjectCard[];
}

export interface AddressPoolCard extends Verdict {
  readonly name: string;
  readonly allocated: number;
  readonly size: number;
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
  readonly phases: readonly (readonly [phase: string, count: number])[];
  readonly concerns: readonly Concern[];
  readonly providers: readonly ProviderCard[];
  readonly pools: readonly PoolCard[];
  readonly clusters: readonly (Verdict & { readonly name: string })[];
  readonly loadBalancers: ObjectCards;
  readonly networks: ObjectCards;
  readonly firewalls: ObjectCards;
  readonly placementGroups: ObjectCards;
  readonly addressPools: readonly AddressPoolCard[];
  readonly certificates: { readonly count: number; readonly oldest: readonly Certificate[] };
  /** One page of the hosts that match the query. */
  readonly found: {
    readonly count: number;
    readonly page: number;
    readonly pageSize: number;
    readonly rows: readonly HostRow[];
  };
}

export type Facts = readonly (readonly [label: string, value: string])[];

export interface HostDetail extends HostRow {
  readonly now: number;
  readonly drift?: string;
  readonly sections: readonly { readonly title: string; readonly facts: Facts }[];
  /** Newest first. */
  readonly timeline: readonly { readonly at: number; readonly reason: string; readonly message: string }[];
}
