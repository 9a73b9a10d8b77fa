import type { HostRecord } from "@hostwright/core";
import { isShown, type Row } from "../view/rows.ts";
import type { Detail, Facts } from "./model.ts";

export function factsFrom(rows: readonly Row[]): Facts {
  return rows.filter(isShown).map(([label, value]) => [label, `${value}`]);
}

/** Rows without a value are left out, and so are sections without a row. */
export function sectionsFrom(sections: Readonly<Record<string, readonly Row[]>>): Detail["sections"] {
  return Object.entries(sections)
    .map(([title, rows]) => ({
      title,
      facts: factsFrom(rows),
    }))
    .filter(({ facts }) => facts.length > 0);
}

export function timelineOf({ history = [] }: Pick<HostRecord, "history">): Detail["timeline"] {
  return history.map(({ at, reason, message }) => ({ at: Date.parse(at), reason, message })).reverse();
}
