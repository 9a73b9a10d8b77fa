import type { Provider } from "../contract/provider.ts";
import { isUnderWay, mayHaveWork, windowForOrder } from "../disruption/window.ts";
import type { Order } from "../host/state.ts";
import { type Opening, type WindowState, windowAt } from "../windows.ts";
import { type PoolAction, tell } from "./input.ts";
import type { Member } from "./members.ts";
import { type Census, isDue, type Resize } from "./resize.ts";

/** What a pool's maintenance windows allow at one moment. */
export class PoolWindow {
  readonly #census: Census;
  readonly #toBegin: WindowState;
  readonly #toFinish: WindowState;

  constructor(census: Census, provider: Provider) {
    this.#census = census;
    this.#toBegin = windowAt(census.spec.windows, census.now);
    this.#toFinish = windowForOrder(census.spec, provider, {}, census.now);
  }

  #allows({ record }: Member, { cause, makesRoom }: Order): boolean {
    if (cause !== "Roll" || !mayHaveWork(record.state)) return true;
    return (makesRoom ? this.#toBegin : this.#toFinish).kind === "open";
  }

  #mayBegin(member: Member): boolean {
    return member.requested || this.#allows(member, { cause: "Roll", makesRoom: true });
  }

  /** The opening that the pool waits for, if every member that is due does. */
  get awaited(): Opening | undefined {
    const due = this.#census.active.filter((member) => isDue(this.#census.spec, member));
    const waits = due.length > 0 && !due.some((member) => this.#mayBegin(member));
    return waits && this.#toBegin.kind === "shut" ? this.#toBegin.next : undefined;
  }

  /** Whether a member whose successor is there may still go. */
  get letsFinish(): boolean {
    return this.#toFinish.kind === "open";
  }

  /** When any of its answers may next change. */
  get changesAt(): number {
    const times = [this.#toBegin, this.#toFinish].map((it) => (it.kind === "open" ? it.until : it.next?.at));
    return Math.min(...times.map((at) => at ?? Infinity));
  }

  /** Without the surge and the removals that have to wait. Members that are missing are still made. */
  narrow(resized: Resize): Resize {
    const { spec, active, replicas } = this.#census;
    if (this.#toBegin.kind === "open") return resized;
    const going = active.filter((member) => isDue(spec, member) && this.#mayBegin(member)).length;
    const add = Math.min(resized.add, Math.max(0, replicas - active.length + going));
    const remove = resized.remove.filter(({ member, order }) => this.#allows(member, order));
    return { ...resized, add, growth: Math.min(add, resized.growth), remove };
  }

  /** An order that was not begun in its window is taken back, so that the member is an ordinary one until the next. */
  recalls(): PoolAction[] {
    const { active, leaving } = this.#census;
    return [...active, ...leaving].flatMap((member) => {
      const order = member.leave ?? member.system?.replace;
      const late = order && !isUnderWay(member.record.state) && !this.#allows(member, order);
      return late ? [tell(member, { kind: member.leave ? "stay" : "spare" })] : [];
    });
  }
}
