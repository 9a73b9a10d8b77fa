import type { Provider } from "../contract/provider.ts";
import type { Order } from "../host/state.ts";
import { isRemoved } from "../resources.ts";
import { renewalOf, withAges } from "./age.ts";
import { applyBrakes, stoppingBrake, underBrakes } from "./brakes.ts";
import { makingWay, upgradeBrake } from "./control-plane.ts";
import type { Groups } from "./groups.ts";
import { type Moves, type PoolAction, type PoolInput, stop, tell } from "./input.ts";
import { freeNames, type Member, memberHost, type Seat } from "./members.ts";
import { planRepairs } from "./repair.ts";
import { chosenAmong, mayStayAfterAll } from "./replicas.ts";
import { endReboots, rebootOrders, successorBrake } from "./requests.ts";
import { type Census, isDue, type Resize, resize } from "./resize.ts";
import { locationsWithStock } from "./spill.ts";
import { Spread } from "./spread.ts";
import { summaryOf } from "./summary.ts";
import { windowOf } from "./windows.ts";

type Steering = PoolInput & { readonly seating?: Groups };

function additions(
  input: Steering,
  provider: Provider,
  census: Census,
  free: Member[],
  { add, growth }: Resize,
): PoolAction[] {
  const { pool, account, isNameTaken, seating } = input;
  const rolling = census.active.some((member) => isDue(pool.spec, member));
  // The members up to `min` are the inventory's doing.
  const joins = (index: number): Pick<Seat, "autoscaled" | "poolSize"> => ({
    ...(index < growth &&
      census.active.length + index >= (pool.spec.autoscaling?.min ?? Infinity) && { autoscaled: true }),
    ...(rolling && { poolSize: census.replicas }),
  });
  // Members that are due are about to go, so the new ones are spread as if they had.
  const spread = new Spread(census.active.filter((member) => !isDue(pool.spec, member)));
  if (provider.kind === "physical") {
    const leastWorn = free.toSorted((a, b) => (a.record.repairs ?? 0) - (b.record.repairs ?? 0));
    return spread
      .pick(leastWorn, add, 1)
      .map((host, index) => tell(host, { kind: "claim", pool: pool.metadata.name, joins: joins(index) }));
  }
  const names = freeNames(
    pool,
    (name) => isNameTaken(name) || (account.kind === "known" && account.view.named.has(name)),
  );
  const open = locationsWithStock(input, provider);
  return Array.from({ length: add }, (_, index) => {
    const location = spread.grow(open.length > 0 ? open : (pool.spec.spread?.locations ?? []));
    const name = names.next().value;
    const seat = { name, location, group: seating?.seat(name), succeeds: index >= growth, ...joins(index) };
    return { kind: "put", why: "add", host: memberHost(pool, provider, seat) };
  });
}

/** A vanished member is dropped if the pool is whole without it, as after a restored backup, and else made anew. */
function afterVanishing({ active, replicas }: Census): PoolAction[] {
  const order: Order = { cause: "Vanished" };
  return active
    .filter(({ record, system, requested }) => record.state.kind === "Vanished" && (!system?.replace || requested))
    .map((member, index) => tell(member, { kind: index < active.length - replicas ? "leave" : "replace", order }));
}

/** With `reuseHosts`, a member is installed anew where it is, as long as the pool's selector matches it. */
function removal({ spec }: Census, { member, order }: Resize["remove"][number]): PoolAction {
  const inPlace = spec.reuseHosts && order.cause !== "ScaleDown" && member.selected;
  return tell(member, { kind: inPlace ? "replace" : "leave", order });
}

/** Scales, rolls and repairs a pool whose roster is complete. */
export function steer(input: Steering, provider: Provider, census: Census, free: Member[]): Moves {
  const { spec, active, leaving, size, replicas, now } = census;
  const hostProvider = input.fleet.hostProviders.get(spec.template.spec.provider)?.spec;
  const window = windowOf(census, provider);
  const renewal = renewalOf(census, hostProvider?.maxDestroy);
  const brakes = [upgradeBrake(input), window.brake, renewal.brake, successorBrake(census)].filter(
    (brake) => brake !== undefined,
  );
  const first = makingWay(census);
  const wanted =
    first.remove.length > 0
      ? { add: 0, growth: 0, remove: first.remove, keep: [] }
      : resize(underBrakes(census, brakes));
  const resized = withAges(applyBrakes(census, wanted, brakes));
  const repairs = planRepairs({
    ...census,
    physical: provider.kind === "physical",
    clusterUnwell: input.clusterUnwell,
  });
  const resizing = [
    ...resized.keep.map((member) => tell(member, { kind: "stay" })),
    ...resized.remove.map((it) => removal(census, it)),
    ...additions(input, provider, census, free, resized),
  ];
  const chosen = [...chosenAmong([...active, ...leaving.filter(mayStayAfterAll)], input.pool)].map((member) =>
    tell(member, { kind: "leave", order: { cause: "Autoscaler", quarantineAt: member.leave?.quarantineAt } }),
  );
  const actions =
    [
      chosen,
      endReboots(census),
      afterVanishing(census),
      window.recalls,
      resizing,
      repairs.actions,
      rebootOrders(census),
    ].find((some) => some.length > 0) ?? [];
  const returning = leaving.filter(
    ({ selected, host }) => selected && host.spec.state !== "Absent" && !isRemoved(host),
  );
  const needed = returning.length > 0 ? replicas - active.length - returning.length : resized.add;
  const lacking = Math.max(0, needed - census.spare);
  const summary = summaryOf(census, lacking, repairs.stopped, stoppingBrake(census, brakes));
  const observing = hostProvider?.mode === "Observe";
  if (actions.length > 0 && spec.paused) return { ...stop("Paused", `The pool is paused. ${summary.message}`), size };
  if (actions.length > 0 && observing)
    return { ...stop("Observing", `The provider's mode is Observe. ${summary.message}`), size };

  const times = [
    repairs.until ?? Infinity,
    first.until,
    ...active.filter(({ health }) => health === "ready").map(({ availableAt }) => availableAt),
  ];
  const until = times.reduce((soonest, at) => (at > now ? Math.min(soonest, at) : soonest), Infinity);
  const lost = actions === resizing ? resized.remove.filter(({ order }) => order.cause === "ScaleDown").length : 0;
  return {
    actions,
    summary,
    until: until === Infinity ? undefined : until,
    wakeAt: Math.min(window.changesAt, renewal.changesAt),
    size: Math.max(size - lost, Math.min(size, replicas)),
  };
}
