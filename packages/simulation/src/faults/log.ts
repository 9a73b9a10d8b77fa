import { describeTransition } from "@hostwright/core";
import type { Report } from "@hostwright/engine";
import type { World } from "../world.ts";

/** What is left of a history or a story. */
export interface Played {
  readonly world: World;
  readonly diary: readonly { readonly at: number; readonly text: string }[];
  readonly judge: { readonly findings: readonly { check: string; at: number; message: string }[] };
}

export function clockTime(at: number): string {
  return new Date(at).toISOString().slice(5, 23);
}

function lineOf(report: Report): string[] {
  if (report.kind === "event")
    return [`${report.about.metadata.name} ! ${report.event.reason}: ${report.event.message}`];
  if (report.kind === "transition") return [`${report.about.metadata.name} ${describeTransition(report.transition)}`];
  return report.kind === "state" ? [`${report.about.metadata.name} ${report.reason}: ${report.message}`] : [];
}

/** What people did, what reached the vendor and what the managers said, in the order of time. */
export function logOf({ world, diary, judge }: Played): string[] {
  const deeds = [...world.accounts.values()].flatMap(({ simulator }) => simulator.deeds);
  const said = world.reports.flatMap((report) =>
    lineOf(report).map((text) => ({ at: world.reportedAt.get(report) ?? 0, text })),
  );
  const lines = [
    ...diary.map(({ at, text }) => ({ at, text: `> ${text}` })),
    ...deeds.map(({ at, kind, server }) => ({ at, text: `* ${kind} ${server.name} ${server.id}` })),
    ...said,
    ...judge.findings.map(({ at, check }) => ({ at, text: `FAILED ${check}` })),
  ];
  return lines.sort((a, b) => a.at - b.at).map(({ at, text }) => `${clockTime(at)} ${text}`);
}
