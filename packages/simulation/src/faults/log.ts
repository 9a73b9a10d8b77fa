import type { Report } from "@hostwright/engine";
import type { Play } from "./play.ts";

export function clockTime(at: number): string {
  return new Date(at).toISOString().slice(5, 23);
}

function lineOf(report: Report): string[] {
  if (report.kind === "event")
    return [`${report.about.metadata.name} ! ${report.event.reason}: ${report.event.message}`];
  return report.kind === "state" ? [`${report.about.metadata.name} ${report.reason}: ${report.message}`] : [];
}

/** What people did, what reached the vendor and what the managers said, in the order of time. */
export function logOf({ world, account, diary, judge }: Play): string[] {
  const said = world.reports.flatMap((report) =>
    lineOf(report).map((text) => ({ at: world.reportedAt.get(report) ?? 0, text })),
  );
  const lines = [
    ...diary.map(({ at, text }) => ({ at, text: `> ${text}` })),
    ...account.simulator.deeds.map(({ at, kind, server }) => ({ at, text: `* ${kind} ${server.name} ${server.id}` })),
    ...said,
    ...judge.findings.map(({ at, check }) => ({ at, text: `FAILED ${check}` })),
  ];
  return lines.sort((a, b) => a.at - b.at).map(({ at, text }) => `${clockTime(at)} ${text}`);
}
