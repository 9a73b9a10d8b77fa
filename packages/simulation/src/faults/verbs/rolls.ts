import { hour, poolLabel, requestPrefix, rollVerbs, rollWord, second } from "@hostwright/core";
import { someWindows } from "../judge/windows.ts";
import type { Play } from "../play.ts";
import { managerVerbs } from "./managers.ts";
import { among, edit, hostsOf, type Target, verb } from "./verb.ts";

/** As `hostwright reboot` or `replace` with `pool/NAME` or a selector, and with or without `--cancel`. */
async function ask(
  play: Play,
  who: Target["among"],
  request: "reboot" | "replace" | "cancel",
  word: string,
): Promise<void> {
  const { world, git, judge } = play;
  const pool = who === "members" || git.named.length === 0 ? git.pool : undefined;
  const hosts = pool
    ? world.hosts().filter(({ metadata, status }) => status?.pool ?? metadata.labels?.[poolLabel])
    : hostsOf(play, { among: "hosts", which: "all" });
  const value = `${word}:${play.diary.length}`;
  for (const { metadata } of hosts) {
    // A host that has a place in one roll takes none in another.
    if (!pool && request !== "cancel") judge.wishes.of(judge.wishes.firstName(metadata.name)).roll ??= value;
    judge.requested(metadata.name, request, word);
    if (pool && request === "replace") judge.wishes.of(judge.wishes.firstName(metadata.name)).withPool = true;
  }
  for (const resource of pool ? [pool] : hosts)
    await world.store.annotate(resource, { [requestPrefix + request]: value });
}

export const rollingVerbs = {
  /** The image changes with them, so that there is always something to wait. */
  windows: edit({ when: ["UTC", "Kolkata", "short", "always"], image: ["second", "first"] }, ({ git }, args) => {
    const windows = args.when === "always" ? undefined : [someWindows[args.when].window];
    const owners = (): Parameters<typeof git.editInstall>[0][] => [...git.named, ...(git.pool ? [git.pool] : [])];
    for (const owner of owners()) git.edit(owner, { windows });
    for (const owner of owners()) git.editInstall(owner, {}, git.imageBlock(args.image));
  }),
  roll: verb({ among, how: rollVerbs }, (play, args) => ask(play, args.among, args.how, rollWord)),
  "cancel roll": verb({ among, how: rollVerbs }, (play, args) => ask(play, args.among, "cancel", args.how)),
  "come of age": verb({ days: [8, 6] }, async (play, { days }) => {
    const { pool } = play.git;
    if (!pool || pool.spec.strategy === "OnDelete") return;
    play.git.edit(pool, { maxAge: "7d" });
    await play.settle();
    await managerVerbs["sync ends"].act(play, { after: 2 * second, away: days * 24 * hour });
  }),
};
