import type { CloudProvider } from "../contract/provider.ts";
import { second } from "../duration.ts";
import { firmBinding } from "../host/state.ts";
import { blockOf } from "../subject.ts";
import type { PoolInput } from "./input.ts";
import { type Member, memberHost } from "./members.ts";
import { Spread } from "./spread.ts";

type Stock = Pick<PoolInput, "pool" | "soldOut" | "now">;

/** A member that is about to ask again is left where it is, lest its Host move under the request. */
const marginMs = 5 * second;

/** The types and places that a member would ask for in this location. */
export function placementsIn({ pool }: Stock, provider: CloudProvider, location?: string): string[] {
  return provider.placements(blockOf(memberHost(pool, provider, { name: "", location }).spec, provider));
}

export function isSoldOut(stock: Stock, provider: CloudProvider, location?: string): boolean {
  const { soldOut, now } = stock;
  return placementsIn(stock, provider, location).every((key) => (soldOut.get(key) ?? 0) > now + marginMs);
}

/** The locations of the spread that are not known to be sold out. */
export function locationsWithStock(stock: Stock, provider: CloudProvider): string[] {
  return (stock.pool.spec.spread?.locations ?? []).filter((location) => !isSoldOut(stock, provider, location));
}

/** No server has been made for it, and no request for one is under way. */
export function awaitsServer({ record, leaving, handsOff, host }: Member): boolean {
  return record.state.kind === "Creating" && !firmBinding(record.state) && !leaving && !handsOff && !host.spec.adopt;
}

/** Where the members that wait in a sold-out location go instead, by name. */
export function spillOver(stock: Stock, provider: CloudProvider, members: readonly Member[]): Map<string, string> {
  const open = locationsWithStock(stock, provider);
  if (open.length === 0 || stock.pool.spec.paused) return new Map();
  const spread = new Spread(members.filter(({ leaving }) => !leaving));
  const stranded = members.filter((member) => awaitsServer(member) && !open.includes(member.domain));
  return new Map(stranded.map(({ name, domain }) => [name, spread.grow(open) ?? domain]));
}
