export interface Row {
  readonly measure: string;
  readonly value: number;
  readonly unit: string;
  /** The value that must not be passed, if there is one. */
  readonly limit?: number;
  readonly detail?: string;
}

export type Benchmark = () => AsyncIterable<Row>;

export function round(value: number): string {
  return String(Number(value.toPrecision(3)));
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

/** For each measure, the whole row of the run in the middle, so that a ratio stays with the times it was made of. */
export async function medianRows(benchmark: Benchmark, runs: number): Promise<Row[]> {
  const byMeasure = new Map<string, Row[]>();
  for (let run = 0; run < runs; run++) {
    for await (const row of benchmark()) byMeasure.set(row.measure, [...(byMeasure.get(row.measure) ?? []), row]);
  }
  return [...byMeasure.values()].flatMap((rows) => {
    const middle = median(rows.map(({ value }) => value));
    return rows.find(({ value }) => Object.is(value, middle)) ?? [];
  });
}

export function tableLine({ measure, value, unit, limit, detail }: Row): string {
  const target = limit === undefined ? "" : `at most ${round(limit)}${value <= limit ? "" : ": **missed**"}`;
  return `| ${measure} | ${`${round(value)} ${unit}`.trim()}${detail ? ` (${detail})` : ""} | ${target} |`;
}

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** Runs `work` on every item, a bounded number at a time. */
export async function inParallel<T>(
  items: readonly T[],
  width: number,
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  const queue = items.values();
  await Promise.all(
    Array.from({ length: width }, async () => {
      for (const item of queue) await work(item);
    }),
  );
}

export function count(length: number): number[] {
  return Array.from({ length }, (_, index) => index + 1);
}
