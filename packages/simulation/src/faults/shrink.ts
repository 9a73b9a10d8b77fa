import { second } from "@hostwright/core";
import { type Choices, plainer } from "./choices.ts";

/** What the histories of one kind are made of. */
export interface Grammar {
  readonly setting: Choices;
  readonly verbs: Readonly<Record<string, { readonly choices: Choices }>>;
  readonly plainSequel: string;
}

type Fields = Readonly<Record<string, unknown>>;

interface AnyStep {
  readonly verb: string;
  readonly args: Fields;
  readonly sequel: string | number;
}

export interface AnyHistory {
  readonly setting: Fields;
  readonly steps: readonly AnyStep[];
}

function plainerThan({ setting, steps }: AnyHistory, grammar: Grammar): AnyHistory[] {
  const { verbs, plainSequel: sequel } = grammar;
  const withStep = (at: number, step: AnyStep): AnyHistory => ({ setting, steps: steps.with(at, step) });
  return [
    ...steps.map((_, at) => ({ setting, steps: steps.toSpliced(at, 1) })).reverse(),
    ...plainer(grammar.setting, setting).map((plain) => ({ setting: plain, steps })),
    ...steps.flatMap((step, at) => (step.sequel === sequel ? [] : withStep(at, { ...step, sequel }))),
    ...steps.flatMap((step, at) =>
      plainer(verbs[step.verb]?.choices ?? {}, step.args).map((args) => withStep(at, { ...step, args })),
    ),
  ];
}

/** Drops steps and makes choices plainer for as long as the history still fails. */
export async function shrink<H extends AnyHistory>(
  history: H,
  grammar: Grammar,
  fails: (history: H) => Promise<boolean>,
): Promise<H> {
  let shortest = history;
  const candidate = (at: number): H | undefined => plainerThan(shortest, grammar)[at] as H | undefined;
  for (let before: H | undefined; before !== shortest; ) {
    before = shortest;
    for (let at = 0, next = candidate(0); next; next = candidate(at)) {
      if (await fails(next)) shortest = next;
      else at++;
    }
  }
  return shortest;
}

/** What differs from the plainest history, on one line. */
export function describeHistory({ setting, steps }: AnyHistory, grammar: Grammar): string {
  const unusual = (chosen: Fields, choices: Choices = {}): string[] =>
    Object.entries(chosen).flatMap(([field, value]) => (choices[field]?.[0] === value ? [] : `${field}=${value}`));
  const told = steps.map(({ verb, args, sequel }) => {
    const then = typeof sequel === "number" ? `${sequel / second}s` : sequel;
    return `${[verb, ...unusual(args, grammar.verbs[verb]?.choices)].join(" ")} (${then})`;
  });
  return [unusual(setting, grammar.setting).join(" "), ...told].join("; ");
}
