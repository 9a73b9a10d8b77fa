import type { TrueServer } from "../simulator.ts";
import type { Image, Location, ServerType } from "./catalog.ts";
import type { Collection, Firewall, Network, PlacementGroup, Resource, ResourceIn } from "./resources.ts";
import { type Selection, selectorOf } from "./selectors.ts";

export interface Machine {
  readonly id: number;
  readonly project: Project;
  readonly location: Location;
  readonly created: string;
  readonly diskGB: number;
  name: string;
  type: ServerType;
  image: Image;
  /** An image that has since been deleted. */
  lostImage?: Image;
  labels: Record<string, string>;
  status: string;
  shownStatus?: string;
  listed: boolean;
  disks: TrueServer["disks"];
  userData?: string;
  protected: boolean;
  backups?: boolean;
  rescueEnabled?: boolean;
  ignoresShutdown: boolean;
  /** No other action may start before this time. */
  lockedUntil: number;
  /** The server's address in each network. */
  readonly networks: Map<Network, string>;
  readonly firewalls: Set<Firewall>;
  readonly volumes: Set<Resource>;
  readonly primaryIps: { ipv4?: Resource; ipv6?: Resource };
  placementGroup?: PlacementGroup;
}

export interface ActionError {
  readonly code: string;
  readonly message: string;
}

export interface Action {
  readonly id: number;
  readonly command: string;
  readonly started: string;
  readonly resources: readonly { readonly id: number; readonly type: string }[];
  status: "running" | "success" | "error";
  progress: number;
  finished: string | null;
  error: ActionError | null;
}

export class Project {
  readonly machines = new Map<number, Machine>();
  readonly names = new Set<string>();
  readonly resources = new Map<number, Resource>();
  readonly actions = new Map<number, Action>();
  /** Its snapshots and backups. */
  images: Image[] = [];
  /** Kept between the pages of a listing. Whatever changes the list clears it. */
  listing: Machine[] | undefined;
  readonly #collections = new Map<Collection, Set<Resource>>();

  add<Item extends Resource>(resource: Item): Item {
    this.resources.set(resource.id, resource);
    this.#collections.set(resource.collection, (this.#collections.get(resource.collection) ?? new Set()).add(resource));
    return resource;
  }

  delete(resource: Resource): void {
    this.resources.delete(resource.id);
    this.#collections.get(resource.collection)?.delete(resource);
  }

  all<Name extends Collection>(collection: Name): ResourceIn<Name>[] {
    return [...(this.#collections.get(collection) ?? [])] as ResourceIn<Name>[];
  }

  serversWhere(fits: (machine: Machine) => boolean): number[] {
    return [...this.machines.values()].filter(fits).map(({ id }) => id);
  }

  matching(selector: string): number[] {
    const selects = selectorOf(selector);
    return this.serversWhere(({ labels }) => selects(labels));
  }

  selections(): Selection[] {
    const targets = this.all("load_balancers").flatMap(({ targets }) => targets);
    return [
      ...this.all("firewalls").flatMap(({ selections }) => selections),
      ...targets.filter((target) => target.type === "label_selector"),
    ];
  }

  /** Those that were applied to the server itself, and those whose selectors have found it. */
  firewallsOn({ id, firewalls }: Machine): Firewall[] {
    const selecting = this.all("firewalls").filter(({ selections }) =>
      selections.some(({ matches }) => matches.includes(id)),
    );
    return [...new Set([...firewalls, ...selecting])];
  }
}
