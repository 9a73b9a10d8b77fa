const longestName = 63;

function trimmed(text: string, length: number): string {
  return text.slice(0, length).replace(/^[-.]+|[-.]+$/g, "");
}

/** Hands out valid names, each once. */
export class Names {
  readonly #taken: Set<string>;
  readonly #nextSuffix = new Map<string, number>();

  constructor(taken: Iterable<string> = []) {
    this.#taken = new Set(taken);
  }

  has(name: string): boolean {
    return this.#taken.has(name);
  }

  /** The free name that is nearest to `wish`, or to `fallback` if nothing of the wish can be used. */
  take(wish: string, fallback: string): string {
    const [stem = "host"] = [wish, fallback]
      .map((text) => text.toLowerCase().replace(/[^a-z0-9]+/g, (gap) => (/^(\.|-+)$/.test(gap) ? gap : "-")))
      .map((text) => trimmed(text, longestName))
      .filter(Boolean);
    let name = stem;
    while (this.#taken.has(name)) {
      const suffix = this.#nextSuffix.get(stem) ?? 2;
      this.#nextSuffix.set(stem, suffix + 1);
      name = `${trimmed(stem, longestName - `-${suffix}`.length)}-${suffix}`;
    }
    this.#taken.add(name);
    return name;
  }
}
