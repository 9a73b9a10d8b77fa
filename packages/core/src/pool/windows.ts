import { timeAt, wallTime } from "../contract/clock.ts";
import type { Provider } from "../contract/provider.ts";
import { isUnderWay, mayHaveWork, whyNotBegun, windowForOrder } from "../disruption/window.ts";
import { warning } from "../host/step.ts";
import { describeOpening, windowAt } from "../windows.ts";
import type { Brake } from "./brakes.ts";
import { type PoolAction, tell } from "./input.ts";
import type { Census } from "./resize.ts";

export interface PoolWindow {
  /** Set while it is shut. */
  readonly brake?: Brake;
  /** An order that was not begun in its window is taken back, so that the member is an ordinary one until the next. */
  readonly recalls: readonly PoolAction[];
  /** When any of this may next change. */
  readonly changesAt: number;
}

/** What a pool's maintenance windows allow now. */
export function windowOf(census: Census, provider: Provider): PoolWindow {
  const { spec, active, leaving } = census;
  const date = wallTime(census);
  const state = windowAt(spec.windows, date);
  if (state.kind === "open") return { recalls: [], changesAt: timeAt(census, state.until) };
  const { next } = state;
  const toFinish = windowForOrder(spec, provider, {}, date);
  const mayFinish = toFinish.kind === "open";
  const recalls = [...active, ...leaving].flatMap((member): PoolAction[] => {
    const { leave, system, record } = member;
    const order = leave ?? system?.replace;
    const late = order?.cause === "Roll" && (order.makesRoom || !mayFinish);
    const waits = late && mayHaveWork(record.state) && !isUnderWay(record.state);
    if (!waits) return [];
    const recall = tell(member, { kind: leave ? "stay" : "spare" });
    const why = whyNotBegun(member.host, record) ?? member.host.status?.hold?.message;
    const event = warning("WindowMissed", `The update of ${member.name} did not begin in its window. ${why}`);
    return why ? [recall, { kind: "event", event }] : [recall];
  });
  const brake: Brake = {
    reason: "WaitingForWindow",
    message: `The update waits for ${next ? describeOpening(next) : "a maintenance window"}.`,
    nextWindow: next,
    covers: ({ requested, record }) => !requested && mayHaveWork(record.state),
    mayBegin: 0,
    mayFinish,
    restful: true,
  };
  const changesOn = Math.min(next?.at ?? Infinity, mayFinish ? toFinish.until : Infinity);
  return { brake, recalls, changesAt: timeAt(census, changesOn) };
}
