import { describe, expect, test } from "vitest";
import { physicals, story, types } from "../system/support.ts";
import { outcomeOf } from "./outcome.ts";
import { recordingsOf, restore } from "./recording.ts";

/** The kinds of deed that were done more often than the release would have done them. */
const excess = (deeds, allowed) => Object.keys(deeds).filter((kind) => deeds[kind] > allowed[kind]);

/** The release took a machine that is off for empty, and its record does not say whether a person had approved. */
const firstWrites = /first install|fails once|an inspection|a new pool|unknown machine|have lost/;

/** Where today's manager rightly asks a person, and the release did not. */
function newHolds(type, scenario) {
  if (firstWrites.test(scenario) && physicals.includes(type)) return ["UnknownMachine"];
  // The release sent a rebuild again when it had lost the answer.
  if (type === "equinix" && scenario === "a new image") return ["MayHoldData"];
  return type === "hetznerRobot" && scenario.endsWith("with Delete") ? ["Retained"] : [];
}

describe.each(types)("%s: a manager takes over from commit 2855e2b at every moment of", (type) => {
  const recordings = recordingsOf(type);

  test.each(Object.keys(recordings))("%s", async (scenario) => {
    for (const [index, recording] of recordings[scenario].entries()) {
      const { world, account } = await restore(type, recording);
      // With no record at all there is nothing to upgrade, and a name alone no longer makes a server ours.
      if (scenario === "a server that only its name vouches for" && index === 0) continue;
      const { alone, helped } = await outcomeOf(world, account);
      const { released } = recording;
      const moment = `moment ${index}\n${story(world)}\n`;

      const isNew = (reason) => newHolds(type, scenario).includes(reason);
      expect(excess(alone.deeds, released.alone.deeds), `done unasked at ${moment}`).toEqual([]);
      expect(alone.holds, `holds at ${moment}`).toEqual(expect.arrayContaining(released.alone.holds));
      expect(
        alone.holds.filter((it) => !isNew(it)),
        `new holds at ${moment}`,
      ).toEqual(released.alone.holds.filter((it) => !isNew(it)));
      expect(excess(helped.deeds, released.helped.deeds), `done in all at ${moment}`).toEqual([]);
      // The release could leave the Node of a wiped machine behind.
      const nodes = released.helped.nodes.slice(0, Math.max(helped.nodes.length, helped.systems.length));
      expect({ ...helped, deeds: {} }, `the end of ${moment}`).toEqual({ ...released.helped, nodes, deeds: {} });
      expect(world.reports.filter(({ kind }) => kind === "defect")).toEqual([]);
    }
  });
});
