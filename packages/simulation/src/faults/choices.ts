/** For each field, the values that it may take. */
export type Choices = Readonly<Record<string, readonly unknown[]>>;
export type Chosen<C extends Choices> = { readonly [Field in keyof C]: C[Field][number] };

export function pick<T>(values: readonly T[], random: () => number): T {
  return values[Math.floor(random() * values.length)] as T;
}

export function draw<C extends Choices>(choices: C, random: () => number): Chosen<C> {
  return Object.fromEntries(
    Object.entries(choices).map(([field, values]) => [field, pick(values, random)]),
  ) as Chosen<C>;
}

/** Each way of making one field plainer, by putting an earlier choice in its place. */
export function plainer<C extends Choices>(choices: C, chosen: Chosen<C>): Chosen<C>[] {
  return Object.entries(choices).flatMap(([field, values]) =>
    [...new Set(values.slice(0, values.indexOf(chosen[field])))].map((value) => ({ ...chosen, [field]: value })),
  );
}
