import { hour, minute } from "@hostwright/core";
import { eventually } from "@hostwright/lab/process";
import { expect, onTestFinished, test } from "vitest";
import { launch } from "../../test/command.ts";
import { LiveFleet } from "./live-fleet.ts";

test("the live fleet keeps moving, and always has trouble in it", async () => {
  const fleet = new LiveFleet();
  const { overview, certificates } = await fleet.start();
  const reasons = new Set();
  for (let passed = 0; passed < hour / 4; passed += minute / 6) {
    await fleet.pass(minute / 6);
    for (const { summary } of overview.hosts()) reasons.add(summary?.reason);
  }
  const lasting = ["UnknownMachine", "DrainOverdue", "OperationFailed"];
  const passing = ["Building", "Transient", "NodeNotReady"];
  expect([...reasons]).toEqual(expect.arrayContaining([...lasting, ...passing]));
  expect(certificates.waiting()).toMatchObject([{ nodeName: "control-1" }]);
});

test("--serve shows it on the web page until a signal", async () => {
  const demo = launch(["demo", "--scenario", "vanished-device", "--serve", "--web-address", "0"]);
  onTestFinished(() => void demo.child.kill("SIGKILL"));
  const [url] = await eventually("the page's address", () => /http:\/\/127\.0\.0\.1:\d+/.exec(demo.stdout));
  expect(await (await fetch(`${url}/api/fleet`)).text()).toContain("control-3");
  demo.child.kill("SIGTERM");
  expect(await demo.ended).toBe(0);
});
