import type { ObjectKind } from "@hostwright/core";
import type { Case } from "./case.ts";
import type { System } from "./systems.ts";

/** The part of an item of `hostwright plan -o json` that says what is lost. */
export interface PlannedItem {
  readonly action: string;
  readonly kind: string;
  readonly name: string;
  readonly reason: string;
  readonly pool?: string;
  readonly count?: number;
  readonly disks?: string;
}

export type Plans = Partial<Record<"live plan" | "offline plan", readonly PlannedItem[]>>;

const destroying = ["delete", "wipe", "replace"];

/** Holds what a commit destroys or stops against the plans that were shown for it. */
export class Review {
  readonly #c: Case;
  readonly #plans: Plans;
  readonly #used = new Map<PlannedItem, number>();

  constructor(c: Case, plans: Plans) {
    this.#c = c;
    this.#plans = plans;
  }

  destroy(system: System): void {
    for (const check of ["live plan", "offline plan"] as const) {
      const items = this.#plans[check];
      const item = items?.find((each) => this.#shows(each, system));
      if (item) this.#used.set(item, (this.#used.get(item) ?? 0) + 1);
      if (item || !items) continue;
      const shown = items.map(({ action, name, count }) => `${action} ${name}${count ? ` x${count}` : ""}`);
      this.#c.find(check, `${system.host} is destroyed, and the plan showed only: ${shown.join(", ")}`);
    }
  }

  stop(system: System): void {
    const changes = (item: PlannedItem): boolean =>
      ["update", "inspect"].includes(item.action) && this.#isAbout(item, system);
    for (const check of ["live plan", "offline plan"] as const) {
      const shown = this.#plans[check]?.some((item) => changes(item) || this.#shows(item, system));
      if (shown === false) this.#c.find(check, `${system.host} is stopped, and the plan did not show it`);
    }
  }

  deleteObject(kind: ObjectKind): void {
    for (const check of ["live plan", "offline plan"] as const) {
      const shown = this.#plans[check]?.some((item) => item.kind === kind && item.action === "delete");
      if (shown === false) this.#c.find(check, `the ${kind} is deleted, and the plan did not show it`);
    }
  }

  /** Which members a pool gives up may differ from the plan, and their number may not. */
  #shows(item: PlannedItem, system: System): boolean {
    const warns = item.reason.includes("may destroy");
    const count = warns ? undefined : item.count;
    if ((this.#used.get(item) ?? 0) >= (count ?? (item.kind === "HostPool" ? Infinity : 1))) return false;
    return (destroying.includes(item.action) || item.disks !== undefined || warns) && this.#isAbout(item, system);
  }

  #isAbout(item: PlannedItem, { host, pool }: System): boolean {
    const { wishes, systems } = this.#c;
    const name = wishes.firstName(item.name);
    const itemPool = item.kind === "HostPool" ? name : (item.pool ?? systems.statusOf(name)?.pool);
    return name === host || (pool !== undefined && wishes.firstName(itemPool ?? "") === pool);
  }
}
