import {
  describeProvenance,
  durationMs,
  type HistoryItem,
  historyName,
  pastTense,
  selectHistory,
} from "@hostwright/core";
import type { Handler } from "../cli/app.ts";
import type { StateFlags } from "../cli/flags.ts";
import { type Paint, painter, printable } from "../cli/style.ts";
import { openState } from "../runtime/state.ts";
import { noState } from "./status/stored.ts";

export interface HistoryFlags extends StateFlags {
  readonly since?: string;
  readonly destroyed?: boolean;
  readonly output: "table" | "json";
}

/** A line for each entry. The reason is last, since it is the one part that can be long. */
export function historyLines(items: readonly HistoryItem[], paint: Paint): string[] {
  const rows = items.map((item) => [
    `${item.at.slice(0, 19)}Z`,
    historyName(item),
    pastTense(item.action),
    item.serverId ?? "-",
    describeProvenance(item) || "-",
    item.reason,
  ]);
  const titles = ["TIME", "NAME", "WAS", "SERVER", "CHANGE", "REASON"];
  const widths = titles.map((title, column) =>
    rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), title.length),
  );
  const line = (row: readonly string[]): string =>
    printable(
      row.map((cell, column) => (column === row.length - 1 ? cell : cell.padEnd(widths[column] ?? 0))).join("  "),
    );
  return [paint("dim", line(titles)), ...rows.map(line)];
}

export const history: Handler<HistoryFlags, [string | undefined]> = async (app, flags, name) => {
  const { stdout, env } = app.terminal;
  const state = await openState(app, flags, { mode: "readOnly" });
  if (!state) throw new Error(noState(flags));
  try {
    const since = flags.since === undefined ? 0 : Date.now() - durationMs(flags.since, 0);
    const items = selectHistory(await state.store.readHistory(since), {
      name: name?.replace(/^.*\//, ""),
      destroyed: flags.destroyed,
    });
    if (flags.output === "json") stdout.write(`${JSON.stringify({ items })}\n`);
    else
      stdout.write(
        items.length > 0
          ? `${historyLines(items, painter(stdout, env)).join("\n")}\n`
          : "The history has nothing of that.\n",
      );
    return 0;
  } finally {
    await state.close();
  }
};
