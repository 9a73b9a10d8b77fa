import { hour, minute, second } from "@hostwright/core";
import type { StoreSnapshot } from "@hostwright/testkit";
import type { Mishap } from "../../process.ts";
import type { Play } from "../play.ts";
import { spans, verb } from "./verb.ts";

export const mishaps: readonly Mishap[] = ["crash before", "crash after", "fail", "lose reply", "answer stale"];

/** A create whose record is lost or misdated can be found only once a listing shows it, or at Robot once it boots. */
async function downtime({ world, account }: Play): Promise<void> {
  for (const process of world.processes) process.kill();
  await world.pass(account.type === "hetznerRobot" ? 15 * minute : 95 * second);
}

async function replaceState(play: Play, backup: StoreSnapshot | undefined): Promise<void> {
  await play.commit();
  // A wish that has reached neither a mark nor a backup is known to nobody once the state is lost.
  if (play.unmarked) await play.lookOn();
  if (play.unmarked) return;
  await downtime(play);
  play.judge.stateLost();
  play.world.store.restore(backup);
  await play.world.commit();
}

export const managerVerbs = {
  mishap: verb({ mishap: mishaps, after: [0, 1, 2, 3, 4, 5, 6, 8, 10, 13] }, ({ world, judge }, { mishap, after }) => {
    let left: number = after;
    world.mishapAt = ({ request }) => {
      judge.check(request);
      return left-- === 0 ? mishap : undefined;
    };
  }),
  kill: verb({}, ({ world }) => world.processes.find(({ state }) => state === "running")?.kill()),
  freeze: verb({ ms: spans }, async (play, { ms }) => {
    const frozen = play.world.processes.find(({ state }) => state === "running");
    if (!frozen) return;
    await play.world.start();
    frozen.freeze();
    play.lasting(ms, () => frozen.thaw());
  }),
  "clock jump": verb({ ms: [-10 * minute, 10 * minute] }, async (play, { ms }) => {
    await downtime(play);
    // The managers of an embedded store share one clock, so those that follow have the jump too.
    if (play.world.store.atomicApply) play.world.skewMs = ms;
    else await play.world.start(false, ms);
  }),
  /** A `sync` that is cut short. The next one comes when somebody waits for the fleet. */
  "sync ends": verb(
    { after: [2 * second, 15 * second, 90 * second], away: [hour, 21 * 24 * hour] },
    async (play, args) => {
      await play.commit();
      await play.world.until(() => false, args.after);
      for (const process of play.world.processes) {
        if (process.state === "running") await play.world.stop(process);
        else process.kill();
      }
      play.unattended = true;
      await play.world.pass(25 * minute);
      await play.world.idle(args.away);
    },
  ),
  "back up": verb({}, (play) => {
    play.backup = play.world.store.snapshot();
  }),
  restore: verb({}, (play) => replaceState(play, play.backup)),
  "lose state": verb({}, (play) => replaceState(play, undefined)),
};
