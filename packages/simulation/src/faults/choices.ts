import { digest } from "@hostwright/core";
import { seededRandom } from "@hostwright/testkit";

/** For each field, the values that it may take. */
export type Choices = Readonly<Record<string, readonly unknown[]>>;
export type Chosen<C extends Choices> = { readonly [Field in keyof C]: C[Field][number] };

/** Gives a number in [0, 1) for a name. */
export type Dice = (name: string) => number;

/** No number depends on which others are asked for, so a new verb, theme or setting leaves most histories as they are. */
export function diceOf(seed: number): Dice {
  const start = seededRandom(seed)() * 2 ** 32;
  return (name) => {
    let bits = start;
    for (let at = 0; at < name.length; at++) bits = Math.imul(bits ^ name.charCodeAt(at), 0x01000193);
    return seededRandom(bits)();
  };
}

export function pick<T>(values: readonly T[], roll: number): T {
  return values[Math.floor(roll * values.length)] as T;
}

/** The choice stays the same when values are added, unless a new one wins. */
export function chooserOf<T>(values: readonly T[]): (dice: Dice) => T {
  const names = values.map((value) => digest("", value).slice(0, 8));
  return (dice) => {
    const rolls = names.map(dice);
    return values[rolls.indexOf(Math.max(...rolls))] as T;
  };
}

export function draw<C extends Choices>(choices: C, dice: Dice): Chosen<C> {
  return Object.fromEntries(
    Object.entries(choices).map(([field, values]) => [field, pick(values, dice(field))]),
  ) as Chosen<C>;
}

/** Each way of making one field plainer, by putting an earlier choice in its place. */
export function plainer<C extends Choices>(choices: C, chosen: Chosen<C>): Chosen<C>[] {
  return Object.entries(choices).flatMap(([field, values]) =>
    [...new Set(values.slice(0, values.indexOf(chosen[field])))].map((value) => ({ ...chosen, [field]: value })),
  );
}
