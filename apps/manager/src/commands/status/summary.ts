import { type HostProvider, isObjectResource, type Resource, type SourceStatus } from "@hostwright/core";
import { type Paint, plural, printable } from "../../cli/style.ts";
import { groupBy } from "../../view/groups.ts";
import { argumentOf } from "../../view/names.ts";
import { readinessOf } from "../../view/readiness.ts";
import { holdLines, holdsOf, someOf } from "./holds.ts";
import { ofKind, type Stored } from "./stored.ts";

const mostShown = 10;

export function sourceLines(status: SourceStatus | undefined, paint: Paint): string[] {
  if (!status) return [];
  const { source, revision, problems = [] } = status;
  const inForce = revision ? `Revision ${revision} of ${source} is in force.` : `Nothing of ${source} is in force yet.`;
  const why = problems.map((problem) => `  ${printable(problem)}`);
  return [
    printable(inForce),
    ...(why.length > 0 ? [paint("yellow", "The newest revision is not, because:"), ...why] : []),
  ];
}

function heldLines(resources: readonly Resource[], paint: Paint): string[] {
  const holds = holdsOf(resources);
  if (holds.length === 0) return [];
  const title = `${plural(holds.length, "hold")} for a person. Run \`hostwright approve\` to review and release.`;
  return [paint("yellow", title), ...holdLines(holds, paint, mostShown)];
}

/** Anything but a Host that is in trouble explains many hosts at once. What is held has been shown. */
function troubleLines(resources: readonly Resource[], paint: Paint): string[] {
  return resources.flatMap((resource) => {
    if (resource.kind === "Host" || (isObjectResource(resource) && resource.status?.hold)) return [];
    const { ready, reason, message } = readinessOf(resource);
    const name = paint("bold", `${resource.kind} ${resource.metadata.name}`);
    return ready === "True" ? [] : [`${name} is not ready. ${printable(`${reason}: ${message}`)}`];
  });
}

function windowLines(resources: readonly Resource[]): string[] {
  const waiting = ofKind(resources, "HostPool", "Host").filter(({ status }) => status?.nextWindow);
  return [...groupBy(waiting, ({ status }) => status?.nextWindow ?? "")].map(([opensAt, alike]) =>
    printable(`The next maintenance window opens at ${opensAt} for: ${someOf(alike.map(argumentOf), mostShown)}.`),
  );
}

/** The paragraphs above the tables, the most pressing first. */
export function preamble({ resources, source }: Stored, paint: Paint): string[][] {
  return [
    heldLines(resources, paint),
    sourceLines(source, paint),
    troubleLines(resources, paint),
    windowLines(resources),
  ];
}

export function orphanLines({ metadata, status }: HostProvider, paint: Paint): string[] {
  const { orphans = [], orphanCount = orphans.length } = status ?? {};
  if (orphanCount === 0) return [];
  return [
    paint(
      "yellow",
      `${plural(orphanCount, "orphan")} at ${metadata.name}: marked as ours, with no Host, and left running.`,
    ),
    ...orphans.map(({ host, serverId, pool }) =>
      printable(`  ${host} (server ${serverId}${pool ? `, pool ${pool}` : ""})`),
    ),
    ...(orphanCount > orphans.length ? [`  and ${orphanCount - orphans.length} more`] : []),
    "To adopt one, put its Host or HostPool back. To destroy one, add a Host of its name with `state: Absent`.",
  ];
}

export function paragraphs(all: readonly (readonly string[])[]): string {
  return all.flatMap((lines) => (lines.length > 0 ? [`${lines.join("\n")}\n`] : [])).join("\n");
}
