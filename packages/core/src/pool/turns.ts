import { destroysData } from "../disruption/disruption.ts";
import { poolTurns } from "../disruption/turn.ts";
import type { Grants } from "../host/context.ts";
import type { Member } from "./members.ts";
import { type Census, limitsOf } from "./resize.ts";

/** What is not a replacement never surges, so it may take one member out even where `maxUnavailable` is 0. */
function floorFor({ record: { state } }: Member, census: Census): number {
  const { replicas } = census;
  const { unavailable } = limitsOf(census);
  if (state.kind === "Disrupting" && destroysData(state.disruption.operation)) return replicas - unavailable;
  return replicas - Math.max(1, unavailable);
}

/** The members that may go down now, whatever the cause. Those that had a turn before are served first. */
export function turnsOf(census: Census, before: ReadonlySet<string>): Map<string, Grants["poolTurn"]> {
  const members = [...census.active, ...census.leaving];
  const asking = members
    .filter(({ needsTurn }) => needsTurn)
    .sort((a, b) => Number(before.has(b.name)) - Number(before.has(a.name)) || Number(b.leaving) - Number(a.leaving))
    .map((member) => ({ name: member.name, availability: member.availability, floor: floorFor(member, census) }));
  const granted = poolTurns(
    members.map(({ availability }) => availability),
    asking,
  );
  const serving = new Set(asking.filter(({ availability }) => availability === "serving").map(({ name }) => name));
  return new Map(granted.map((name) => [name, serving.has(name) || "whileOut"]));
}
