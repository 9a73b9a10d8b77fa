/** @import { Tally, Tone } from "../model.ts" */
/** @import { Child } from "./dom.js" */
import { h } from "./dom.js";

/** @type {readonly { tone: Tone, label: string, meaning: string }[]} */
export const tones = [
  { tone: "ready", label: "Ready", meaning: "as wanted" },
  { tone: "working", label: "Working", meaning: "under way" },
  { tone: "unknown", label: "Unknown", meaning: "cannot be seen" },
  { tone: "stalled", label: "Stalled", meaning: "failed or overdue" },
  { tone: "blocked", label: "Blocked", meaning: "needs a person" },
];

/** @type {(value: number) => string} */
export const number = (value) => value.toLocaleString("en");

/** @type {(tally: Tally) => number} */
export const total = (tally) => Object.values(tally).reduce((sum, count) => sum + count, 0);

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(at: number, now: number) => Element} */
export function ago(at, now) {
  const seconds = Math.max(0, Math.floor((now - at) / 1000));
  /** @type {[size: number, unit: string][]} */
  const units = [
    [86_400, "d"],
    [3600, "h"],
    [60, "m"],
  ];
  const [size, unit] = units.find(([length]) => seconds >= 2 * length) ?? [1, "s"];
  const exact = new Date(at).toISOString().replace(/\.\d+/, "");
  return h("time", { datetime: exact, title: exact }, `${Math.floor(seconds / size)}${unit} ago`);
}

/**
 * Each tone has a shape of its own, so that nothing is told by colour alone.
 * @type {(tone: Tone, text?: string) => Element}
 */
export function state(tone, text = tones.find((each) => each.tone === tone)?.label) {
  return h("span", { class: `state ${tone}` }, text);
}

/**
 * A message, with its `commands` set off.
 * @type {(message: string) => Child}
 */
export function prose(message) {
  return message.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? h("code", {}, part) : part));
}

/**
 * One troubled host among ten thousand still gets a visible sliver.
 * @type {(tally: Tally) => Element}
 */
export function bar(tally) {
  const present = tones.filter(({ tone }) => tally[tone] > 0);
  const weights = present.map(({ tone }) => Math.max(tally[tone], total(tally) / 100));
  /** @type {(end?: number) => number} */
  const sumTo = (end) => weights.slice(0, end).reduce((sum, weight) => sum + weight, 0);
  /** @type {(weight: number) => string} */
  const percent = (weight) => `${((100 * weight) / sumTo()).toFixed(2)}%`;
  const label = present.map(({ tone }) => `${number(tally[tone])} ${tone}`).join(", ") || "No hosts";
  return h(
    "svg",
    { class: "bar", role: "img", "aria-label": label },
    present.map(({ tone }, index) =>
      h("rect", { class: tone, x: percent(sumTo(index)), width: percent(weights[index] ?? 0), height: "100%" }),
    ),
  );
}

/** @type {(title: string, note?: string) => Element} */
export function cardHead(title, note) {
  return h("div", { class: "card-head" }, h("h2", {}, title), note && h("span", { class: "muted" }, note));
}
