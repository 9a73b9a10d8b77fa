/** How many members each domain has, kept up to date as members are picked. */
export class Spread {
  readonly #sizes = new Map<string, number>();

  constructor(members: readonly { readonly domain: string }[]) {
    for (const { domain } of members) this.#add(domain, 1);
  }

  /** The emptiest of these domains, which then counts as one fuller. */
  grow(domains: readonly string[]): string | undefined {
    return this.#choose(domains, 1);
  }

  /** Up to `count` candidates, in their order within a domain: from the emptiest domains (1) or the fullest (-1). */
  pick<T extends { readonly domain: string }>(candidates: readonly T[], count: number, change: 1 | -1): T[] {
    const queues = new Map<string, T[]>();
    for (const candidate of candidates.toReversed()) {
      if (!queues.get(candidate.domain)?.push(candidate)) queues.set(candidate.domain, [candidate]);
    }
    const picked: T[] = [];
    while (picked.length < count && queues.size > 0) {
      const domain = this.#choose([...queues.keys()].sort(), change) ?? "";
      const queue = queues.get(domain) ?? [];
      picked.push(...queue.splice(-1));
      if (queue.length === 0) queues.delete(domain);
    }
    return picked;
  }

  #choose(domains: readonly string[], change: 1 | -1): string | undefined {
    const rank = (domain: string): number => change * (this.#sizes.get(domain) ?? 0);
    let best = domains[0];
    for (const domain of domains) if (best !== undefined && rank(domain) < rank(best)) best = domain;
    if (best !== undefined) this.#add(best, change);
    return best;
  }

  #add(domain: string, change: number): void {
    this.#sizes.set(domain, (this.#sizes.get(domain) ?? 0) + change);
  }
}
