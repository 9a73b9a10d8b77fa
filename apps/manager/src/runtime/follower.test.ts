import { hour, sourceAnnotation } from "@hostwright/core";
import { createLoader, textSource } from "@hostwright/inventory";
import { expect, test, vi } from "vitest";
import { fleet } from "../../../../packages/simulation/test/system/support.ts";
import { Follower } from "./follower.ts";

const unreachable = { description: "git", snapshot: () => Promise.reject(new Error("the server is down")) };

test.each([
  ["a Git server that is down", unreachable],
  ["a maintenance page in place of the inventory", textSource("<html>\n<p>Back: soon</p>: later\n</html>")],
])("%s is never an empty inventory", async (_what, source) => {
  const { world, account } = await fleet("hetznerCloud", 1, { host: { deletionPolicy: "Delete" } });
  const follower = new Follower(source, createLoader(new Map([[account.type, account.provider]])), world.store);
  await follower.apply(await follower.load(), world.manager.engine);
  await world.pass(hour);
  expect([world.condition("Host", "web-1").status, (await world.store.readSource()).problems.length > 0]).toEqual([
    "True",
    true,
  ]);
});

test("a revision that the store refuses does not write to what it removes at every poll", async () => {
  const { world, account } = await fleet("hetznerCloud", 1, { host: { deletionPolicy: "Delete" } });
  await world.store.annotate(world.host("web-1"), { [sourceAnnotation]: "hosts.yaml" });
  world.store.apply = async () => ({ changed: 0, pruned: 0, problems: ["refused"] });
  const annotate = vi.spyOn(world.store, "annotate");
  const source = textSource(JSON.stringify(world.inventory.get(`HostProvider/${account.name}`)));
  const follower = new Follower(source, createLoader(new Map([[account.type, account.provider]])), world.store);
  for (let poll = 0; poll < 3; poll++) await follower.apply(await follower.load(), world.manager.engine);
  expect(annotate).toHaveBeenCalledTimes(1);
});
