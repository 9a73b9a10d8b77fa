/**
 * The times between the first step and the last at which none was under way.
 * A gap that overlaps one of the `kills` is set aside, and does not count towards the whole either.
 */
export function gapsOf(steps, kills) {
  const [first, ...rest] = steps.toSorted((a, b) => a.from - b.from);
  const gaps = [];
  let [end, asideMs] = [first.to, 0];
  for (const { from, to, name } of rest) {
    if (from > end && kills.some((kill) => kill.from < from && end < kill.to)) asideMs += from - end;
    else if (from > end) gaps.push({ ms: from - end, before: name });
    end = Math.max(end, to);
  }
  return { gaps, wholeMs: end - first.from - asideMs };
}
