import { formatDuration, isoTime } from "@hostwright/core";

/** A row whose value is missing is left out. */
export type Row = readonly [label: string, value: string | number | false | undefined];

export function isShown([, value]: Row): boolean {
  return value !== undefined && value !== false && value !== "";
}

export function when(at: number, now: number): string {
  return `${isoTime(at)} (${at > now ? `in ${formatDuration(at - now)}` : `${formatDuration(now - at)} ago`})`;
}
