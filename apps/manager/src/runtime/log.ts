import { describeTransition } from "@hostwright/core";
import type { Report } from "@hostwright/engine";
import { type Logger, pino } from "pino";
import type { Output, Terminal } from "../cli/app.ts";
import { type Paint, painter, printable } from "../cli/style.ts";

export type { Logger };

interface Line {
  readonly level: string;
  readonly time: string;
  readonly msg: string;
  readonly name?: string;
  readonly reason?: string;
  readonly err?: { readonly stack?: string };
}

function readable({ level, time, msg, name, reason, err }: Line, paint: Paint): string {
  const colour = level === "error" ? "red" : level === "warn" ? "yellow" : "dim";
  const parts = [
    paint("dim", time.slice(11, 19)),
    paint(colour, level.padEnd(5)),
    name && paint("bold", name),
    reason && paint("cyan", reason),
  ];
  return `${[...parts, printable(msg)].filter(Boolean).join(" ")}\n${err?.stack ? `${err.stack}\n` : ""}`;
}

/** JSON lines, or readable text on a terminal. */
export function createLog(output: Output, env: Terminal["env"], level: string): Logger {
  const paint = painter(output, env);
  const write = (line: string): void => void output.write(output.isTTY ? readable(JSON.parse(line), paint) : line);
  const formatters = { level: (label: string): object => ({ level: label }) };
  return pino({ level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime, formatters }, { write });
}

/** Expected waits are info. Only a failure, or something that needs a person, is a warning. An `echo` of what has been said already is debug. */
export function logReport(log: Logger, report: Report, echo = false): void {
  if (report.kind === "request" || report.kind === "reply" || report.kind === "history") return;
  if (report.kind === "action") {
    log.debug({ provider: report.provider, outcome: report.outcome }, report.action);
    return;
  }
  const about = { kind: report.about.kind, name: report.about.metadata.name };
  if (report.kind === "defect") log.error({ ...about, err: report.error }, "internal error");
  else if (report.kind === "transition") log.debug(about, describeTransition(report.transition));
  else if (report.kind === "state") {
    const level = report.alarming ? "warn" : echo || report.reason === "Connecting" ? "debug" : "info";
    log[level]({ ...about, reason: report.reason }, report.message);
  } else {
    const { type, minor, reason, message } = report.event;
    log[type === "Warning" && !minor ? "warn" : echo ? "debug" : "info"]({ ...about, reason }, message);
  }
}
