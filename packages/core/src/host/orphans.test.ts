import { expect, test } from "vitest";
import { orphanMark } from "./orphans.ts";

const mark = { format: 2, fleet: "prod", host: "web-1", removal: "host.5" };

// biome-ignore format: a table
test.each([
  ["is rewritten if it allows a destruction", {}, "none.a"],
  ["as the later of the two, whatever the clock says", { mark: { ...mark, removal: "pool.z" } }, "none.10"],
  ["and only then", { mark: { ...mark, removal: "none.5" } }, undefined],
  ["is left alone if it says nothing of that", { mark: { ...mark, removal: undefined } }, undefined],
  ["waits while the server is busy", { state: "building" }, undefined],
  ["is left alone if it says that the host was forgotten", { mark: { ...mark, aside: "forgotten.6" } }, undefined],
])("an orphan's mark %s", (_words, server, removal) => {
  expect(orphanMark({ mark, state: "settled", ...server }, 10)?.removal).toBe(removal);
});
