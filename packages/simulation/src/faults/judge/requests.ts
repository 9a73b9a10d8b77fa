import { conditionOf } from "@hostwright/core";
import type { Case } from "./case.ts";
import type { Revision } from "./wishes.ts";

/** A reboot, a replacement or a removal that a person asks for has to happen, or Hostwright has to say why not. */
export class OwedRequests {
  readonly #c: Case;
  /** By host, with the number of reports that there were when it was made. */
  readonly #owed = new Map<string, { readonly request: string; readonly reports: number }>();

  constructor(c: Case) {
    this.#c = c;
  }

  /** A later request for the host takes the place of an earlier one. */
  made(host: string, request: string): void {
    const system = this.#c.systems.all.find((each) => each.host === host && this.#c.systems.isUp(each));
    const lone = !this.#owed.delete(host) && (request === "reboot" || request === "replace");
    const { maintenance, forgotten } = this.#c.wishes.of(host);
    const { hosts, pools } = this.#c.wishes.current;
    const removed = hosts.get(host)?.removed || pools.get(system?.pool ?? "")?.removed;
    const inService = system?.holdsData && !removed && (maintenance ?? forgotten) === undefined;
    if (lone && inService) this.#owed.set(host, { request, reports: this.#c.world.reports.length });
  }

  met(host: string | undefined, by: "reboot" | "replace"): void {
    if (by === "replace" || this.#owed.get(host ?? "")?.request === by) this.#owed.delete(host ?? "");
  }

  /** Removing a Host that has said Delete since the fleet last rested asks for its server to go. */
  committed(before: Revision): void {
    const { world, wishes, systems } = this.#c;
    this.overtaken();
    for (const { host = "", wasShown, recordLost } of wishes.current.provider ? systems.all : []) {
      const removed = wishes.current.hosts.get(host)?.removed && !before.hosts.get(host)?.removed;
      const deletes = wishes.since(0).every(({ hosts }) => hosts.get(host)?.spec.deletionPolicy === "Delete");
      if (removed && deletes && wasShown && !recordLost && wishes.of(host).forgotten === undefined)
        this.#owed.set(host, { request: "delete", reports: world.reports.length });
    }
  }

  /** A commit, or the loss of the store that held them, can make requests pointless. */
  overtaken(): void {
    this.#owed.clear();
  }

  rest(): void {
    const { world, wishes, systems, find } = this.#c;
    for (const [host, { request, reports }] of this.#owed) {
      const queued = /waits for its turn/.test(conditionOf(systems.statusOf(host), "Ready")?.message ?? "");
      if (queued && wishes.waitsInRoll(host)) continue;
      const answered = world.reports.slice(reports).some((report) => {
        const refusal = report.kind === "event" && /ignored|refused|cannot|dropped/i.test(JSON.stringify(report.event));
        return refusal && wishes.firstName(report.about.metadata.name) === host;
      });
      const still = systems.all.some((system) => system.host === host && systems.isUp(system));
      if (still && !answered) find("requests", `the request to ${request} ${host} is ignored without a word`);
    }
    this.#owed.clear();
  }
}
