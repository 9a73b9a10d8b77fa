import type { VendorType } from "../vendors.ts";
import type { Account, World, WorldOptions } from "../world.ts";
import type { Play } from "./play.ts";
import type { Setting } from "./setting.ts";

/** A world and its one account. */
export interface Site {
  readonly world: World;
  readonly account: Account;
}

/**
 * Restores a world as the release of format 1 left it when it was killed in a scenario. `moment` is from 0, its first
 * write, to 1, at rest.
 */
export type Release = (type: VendorType, scenario: string, moment: number, options: WorldOptions) => Promise<Site>;

/** What people had done in a scenario, beside writing its inventory. */
const pasts: Partial<Record<Setting["upgradeFrom"], (play: Play) => void>> = {
  maintenance: ({ judge }) => judge.requested("web-1", "maintain", "on"),
  "a forgotten host": ({ judge }) => judge.requested("web-1", "forget", "keep"),
  "marks without a store": ({ judge }) => judge.stateLost(),
  "a pool's marks without a store": ({ judge }) => judge.stateLost(),
};

/** Tells the judge what the release has left, and edits the inventory as the setting says. Nothing is committed yet. */
export function takeOver(play: Play): void {
  const { world, git, judge, setting } = play;
  // New Hosts take neither the names nor the machines of the recorded ones.
  for (const number of [1, 2, 3]) world.machineOf(git.newName(`recorded-${number}`));
  git.labelMachines();
  play.revisions.push(new Map(world.inventory));
  judge.inherit([...world.inventory.values()]);
  pasts[setting.upgradeFrom]?.(play);
  // A mark of format 1 says nothing of what spares its server.
  play.unmarked = true;
  play.backup = world.store.snapshot();
  git.applySetting();
}
