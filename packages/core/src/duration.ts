export const second = 1000;
export const minute = 60 * second;
export const hour = 60 * minute;

const units: Readonly<Record<string, number>> = { ms: 1, s: second, m: minute, h: hour, d: 24 * hour };

/** Milliseconds of a duration that the schema has accepted, such as "1h30m". */
export function durationMs(written: string | undefined, otherwise: number): number {
  if (written === undefined) return otherwise;
  let total = 0;
  for (const [, amount, unit = ""] of written.matchAll(/(\d+)(ms|s|m|h|d)/g))
    total += Number(amount) * (units[unit] ?? 0);
  return total;
}

export function formatDuration(ms: number): string {
  if (ms < 2 * minute) return `${Math.round(ms / second)}s`;
  if (ms < 2 * hour) return `${Math.round(ms / minute)}m`;
  if (ms < 48 * hour) return `${Math.round(ms / hour)}h`;
  return `${Math.round(ms / (24 * hour))}d`;
}

export function isoTime(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, -5)}Z`;
}
