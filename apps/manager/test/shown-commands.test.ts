import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { cloudSite } from "./cloud-site.ts";
import { root } from "./command.ts";

test("no message shows a command without the name that it needs", () => {
  const sources = ["packages/*/src/*.ts", "apps/*/src/*.ts", "apps/*/src/*.tsx", ":!*.test.ts"];
  const lines = execFileSync("git", ["grep", "-n", "`hostwright ", "--", ...sources], { cwd: root, encoding: "utf8" })
    .split("\n")
    .filter((line) => !/^[^:]+:\d+:\s*(\/?\*|\/\/)/.test(line));
  expect(lines.length).toBeGreaterThan(10);
  expect(lines.filter((line) => /`hostwright (retry|replace|reboot|forget|maintain|explain)\\?`/.test(line))).toEqual(
    [],
  );
});

test("the command that a plan shows for drift can be run as it is", async () => {
  const site = await cloudSite();
  await site.sync(site.host("web-1"));
  await site.sync(site.host("web-1", {}, { image: "second" }));
  const { stdout } = await site.run("plan", site.inventory);
  const [, command] = /`hostwright (replace[^`]*)`/.exec(stdout);
  expect(await site.run(...command.split(" "), "--yes", "--wait", "0s")).toMatchObject({ status: 0, stderr: "" });
});
