import { type ComponentChildren, Fragment, type VNode } from "preact";
import type { Facts, Tally, Tone } from "../model.ts";
import { hrefWith, type Route } from "./route.ts";

export const tones: readonly { readonly tone: Tone; readonly label: string; readonly meaning: string }[] = [
  { tone: "ready", label: "Ready", meaning: "as wanted" },
  { tone: "working", label: "Working", meaning: "under way" },
  { tone: "unknown", label: "Unknown", meaning: "cannot be seen" },
  { tone: "stalled", label: "Stalled", meaning: "failed or overdue" },
  { tone: "blocked", label: "Blocked", meaning: "needs a person" },
];

export const number = (value: number): string => value.toLocaleString("en");

export const total = (tally: Tally): number => Object.values(tally).reduce((sum, count) => sum + count, 0);

const units = [
  [86_400, "d"],
  [3600, "h"],
  [60, "m"],
] as const;

export function Ago({ at, now }: { readonly at: number; readonly now: number }): VNode {
  const seconds = Math.max(0, Math.floor((now - at) / 1000));
  const [size, unit] = units.find(([length]) => seconds >= 2 * length) ?? [1, "s"];
  const exact = new Date(at).toISOString().replace(/\.\d+/, "");
  return (
    <time dateTime={exact} title={exact}>
      {`${Math.floor(seconds / size)}${unit} ago`}
    </time>
  );
}

/** Each tone has a shape of its own, so that nothing is told by colour alone. */
export function State({ tone, text }: { readonly tone: Tone; readonly text?: string }): VNode {
  return <span class={`state ${tone}`}>{text ?? tones.find((each) => each.tone === tone)?.label}</span>;
}

/** A link that opens a panel. `data-name` is what is said of it if it leaves the page with the focus. */
export function Opener({ to, name }: { readonly to: Partial<Route>; readonly name: string }): VNode {
  return (
    <a class="opener" href={hrefWith(to)} data-name={name}>
      {name}
    </a>
  );
}

/** One troubled host among ten thousand still gets a visible sliver. */
export function Bar({ tally }: { readonly tally: Tally }): VNode {
  const present = tones.filter(({ tone }) => tally[tone] > 0);
  const weights = present.map(({ tone }) => Math.max(tally[tone], total(tally) / 100));
  const sumTo = (end?: number): number => weights.slice(0, end).reduce((sum, weight) => sum + weight, 0);
  const percent = (weight: number): string => `${((100 * weight) / sumTo()).toFixed(2)}%`;
  const label = present.map(({ tone }) => `${number(tally[tone])} ${tone}`).join(", ") || "No hosts";
  return (
    <svg class="bar" role="img" aria-label={label}>
      {present.map(({ tone }, index) => (
        <rect key={tone} class={tone} x={percent(sumTo(index))} width={percent(weights[index] ?? 0)} height="100%" />
      ))}
    </svg>
  );
}

export function Line({ left, right }: Readonly<Record<"left" | "right", ComponentChildren>>): VNode {
  return (
    <div class="line">
      <span>{left}</span>
      <span>{right}</span>
    </div>
  );
}

export function CardHead({ title, count }: { readonly title: string; readonly count: number }): VNode {
  return (
    <div class="card-head">
      <h2>{title}</h2>
      <span class="muted">{number(count)}</span>
    </div>
  );
}

export function FactList({ facts }: { readonly facts: Facts }): VNode {
  return (
    <dl class="facts">
      {facts.map(([label, value]) => (
        <Fragment key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
