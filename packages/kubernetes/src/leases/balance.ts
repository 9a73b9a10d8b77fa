export interface Replica {
  readonly holder: string;
  readonly wants: readonly string[];
}

export interface HandOver {
  readonly name: string;
  readonly to: string;
}

/**
 * One lease that `me` should pass on, if another replica has at least two fewer. Every such move evens the load, so
 * the moves end, and a single account stays where it is.
 *
 * @param holders The holder of each account's lease.
 */
export function nextHandOver(
  me: string,
  holders: ReadonlyMap<string, string>,
  others: readonly Replica[],
): HandOver | undefined {
  const heldBy = (holder: string): string[] => [...holders.keys()].filter((name) => holders.get(name) === holder);
  const mine = heldBy(me);
  const loads = others.map((replica) => ({ ...replica, load: heldBy(replica.holder).length }));
  for (const { holder, wants, load } of loads.sort((a, b) => a.load - b.load)) {
    const name = mine.findLast((candidate) => wants.includes(candidate));
    if (name !== undefined && mine.length - load >= 2) return { name, to: holder };
  }
  return undefined;
}
