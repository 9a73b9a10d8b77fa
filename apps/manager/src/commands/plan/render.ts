import { canonical, describeDifference, describeOpening } from "@hostwright/core";
import { type Paint, plural, printable } from "../../cli/style.ts";
import { groupBy } from "../../view/groups.ts";
import { type FieldChange, hasChanges, type Plan, type PlanAction, type PlanItem, tally } from "./items.ts";

interface Look {
  /** The first column, which a `diff` block colours by. */
  readonly sign: string;
  readonly verb: string;
  readonly counted: string;
  readonly colour: Parameters<Paint>[0];
}

const looks: Readonly<Record<PlanAction | "held", Look>> = {
  held: { sign: "!", verb: "held", counted: "held for approval", colour: "yellow" },
  delete: { sign: "-", verb: "delete", counted: "to delete", colour: "red" },
  wipe: { sign: "-", verb: "wipe", counted: "to wipe", colour: "red" },
  replace: { sign: "-", verb: "replace", counted: "to replace", colour: "red" },
  orphan: { sign: "!", verb: "orphan", counted: "to orphan", colour: "yellow" },
  create: { sign: "+", verb: "create", counted: "to create", colour: "green" },
  adopt: { sign: "+", verb: "adopt", counted: "to adopt", colour: "green" },
  inspect: { sign: "+", verb: "inspect", counted: "to inspect", colour: "green" },
  update: { sign: "~", verb: "change", counted: "to change in place", colour: "cyan" },
  record: { sign: "~", verb: "record", counted: "to record", colour: "cyan" },
  blocked: { sign: "!", verb: "blocked", counted: "blocked", colour: "yellow" },
  drift: { sign: "#", verb: "drift", counted: "drifted and left alone", colour: "dim" },
};

function labelOf({ kind, name, count }: PlanItem): string {
  if (kind === "Host") return name;
  return count === undefined ? `${kind} ${name}` : `${plural(count, "member")} of ${name}`;
}

function changeLine(change: FieldChange, action: PlanAction): string {
  const { field, from, to } = change;
  if (action !== "create" || from !== undefined) return describeDifference(change);
  return `${field}: ${typeof to === "string" ? to : JSON.stringify(to)}`;
}

function detailsOf(item: PlanItem): string[] {
  const { action, provider, pool, reason, changes, edits = [], addresses = [], disks, window, held } = item;
  const place = [pool && `pool ${pool}`, provider].filter(Boolean).join(" at ");
  return [
    `${place ? `${pool ? "In" : "At"} ${place}: ` : ""}${reason}`,
    ...changes.map((change) => changeLine(change, action)),
    ...edits,
    ...(addresses.length > 0 ? [`loses ${addresses.join(", ")}`] : []),
    ...(disks ? [`erases ${disks}`] : []),
    ...(window ? [`waits for ${describeOpening(window)}`] : []),
    ...(held ? [`${held.reason}: ${held.message}`] : []),
  ];
}

const namesInALine = 6;

/** Hosts to which the same happens for the same reason share one entry. */
function entryLines(items: readonly PlanItem[], paint: Paint, mostNames = Infinity): string[][] {
  const groups = groupBy(items, (item) => canonical([item.action, detailsOf(item)]));
  return [...groups.values()].flatMap(([first, ...rest]) => {
    if (!first) return [];
    const { sign, colour } = looks[first.held ? "held" : first.action];
    const verb = `${first.held ? "held: " : ""}${looks[first.action].verb}`;
    const labels = [first, ...rest].slice(0, mostNames).map(labelOf);
    if (rest.length >= mostNames) labels.push(`and ${rest.length + 1 - mostNames} more`);
    const headings = Array.from({ length: Math.ceil(labels.length / namesInALine) }, (_, line) => {
      const names = labels.slice(line * namesInALine, (line + 1) * namesInALine).join(", ");
      return `${paint(colour, `${sign} ${verb}`)} ${paint("bold", printable(names))}`;
    });
    return [[...headings, ...detailsOf(first).map((detail) => `    ${printable(detail)}`)]];
  });
}

function summaryOf(plan: Plan): string {
  const counts = tally(plan);
  const parts = Object.entries(looks).flatMap(([key, { counted }]) => {
    const count = counts[key as keyof typeof looks];
    return count ? [`${count} ${counted}`] : [];
  });
  if (plan.errors.length > 0)
    return `The plan has ${plural(plan.errors.length, "error")}${parts.length > 0 ? `. Apart from that: ${parts.join(", ")}` : ""}.`;
  if (hasChanges(plan)) return `Plan: ${parts.join(", ")}.`;
  return parts.length > 0 ? `No changes; ${parts.join(", ")}.` : "No changes.";
}

export function asText(plan: Plan, paint: Paint): string {
  const notes = plan.notes.map((note) => paint("dim", printable(note)));
  const parts = [notes, ...entryLines(plan.items, paint), [paint("bold", summaryOf(plan))]];
  return `${parts
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n")}\n`;
}

export function asJson(plan: Plan): string {
  const { basis, notes, errors, items } = plan;
  return `${JSON.stringify({ basis, changes: hasChanges(plan), summary: tally(plan), errors, notes, items }, undefined, 2)}\n`;
}

/** GitHub refuses a comment of more than 65,536 characters. */
const longestComment = 60_000;

/**
 * All that users and providers wrote goes into one code block, where no mention, link or tag is live. Each line
 * there starts with a sign or four spaces, so none can close the block.
 */
export function asMarkdown(plan: Plan): string {
  const linesWith = (mostNames: number): string[] => [
    ...plan.errors.map((error) => `- error: ${printable(error)}`),
    ...plan.notes.map((note) => `# ${printable(note)}`),
    ...entryLines(plan.items, (_style, text) => text, mostNames).flatMap((entry) => ["", ...entry]),
  ];
  const whole = linesWith(Infinity);
  // Names give way first, so that one long list does not push out the entries after it.
  const lines = whole.join("\n").length <= longestComment ? whole : linesWith(5 * namesInALine);
  let length = 0;
  const fitting = lines.filter((line) => {
    length += line.length + 1;
    return length <= longestComment;
  });
  const cut = lines.length - fitting.length;
  const body = fitting.join("\n").replace(/^\n/, "");
  return [
    "### Hostwright plan\n",
    `**${summaryOf(plan)}**\n`,
    ...(body ? [`\`\`\`diff\n${body}\n\`\`\`\n`] : []),
    ...(cut > 0 ? [`${plural(cut, "more line")} did not fit. \`hostwright plan\` prints them all.\n`] : []),
  ].join("\n");
}
