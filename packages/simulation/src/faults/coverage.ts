import { type HostState, recordOf, type Store } from "@hostwright/core";

type Kind = HostState["kind"];

/** Every state of a host, and the states that it has to be seen to pass into. One write may span several steps. */
const machine: Readonly<Record<Kind, readonly Kind[]>> = {
  Unbound: ["Creating", "Foreign", "Adopting", "InService"],
  Creating: ["Installing", "Foreign", "Adopting"],
  Foreign: ["Disrupting", "InService"],
  Adopting: ["InService"],
  Clean: ["Installing"],
  Installing: ["InService"],
  InService: ["Disrupting", "Vanished", "Released"],
  Disrupting: ["InService", "Installing", "Wiping", "Deleting"],
  Wiping: ["Clean", "Installing", "Deleting"],
  Deleting: ["Unbound", "Creating"],
  Vanished: ["Creating"],
  Released: ["InService"],
};

/** Which states and transitions hosts have been stored in. Only this reads a record, and it judges nothing by it. */
export class Coverage {
  readonly #seen = new Set<string>();

  watch(store: Store): void {
    const last = new Map<string | undefined, Kind>();
    void store.subscribe(({ resource }) => {
      if (resource.kind !== "Host") return;
      const { kind } = recordOf(resource).state;
      const before = last.get(resource.metadata.uid) ?? kind;
      last.set(resource.metadata.uid, kind);
      this.#seen.add(before === kind ? kind : `${before} > ${kind}`).add(kind);
    });
  }

  get transitions(): string[] {
    return [...this.#seen].filter((each) => each.includes(">")).sort();
  }

  get missing(): string[] {
    const all = Object.entries(machine).flatMap(([from, next]) => [from, ...next.map((to) => `${from} > ${to}`)]);
    return all.filter((each) => !this.#seen.has(each));
  }
}
