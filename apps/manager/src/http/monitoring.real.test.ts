import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { available, Sandbox } from "@hostwright/lab/process";
import { describe, expect, onTestFinished, test } from "vitest";
import { root } from "../../test/command.ts";
import { Metrics } from "./metrics.ts";

const folder = join(root, "deploy", "monitoring");
const read = (file) => readFileSync(join(folder, file), "utf8");

function promtool(args, input = "") {
  const { status, stdout, stderr } = spawnSync("promtool", args, { cwd: folder, input, encoding: "utf8" });
  return status === 0 ? "accepted" : `${stdout}${stderr}`;
}

describe.skipIf(!available(promtool(["--version"]) === "accepted", "Install Debian's prometheus."))("promtool", () => {
  test("accepts the alert rules, each of which fires in a test", () => {
    expect(promtool(["check", "rules", "--lint-fatal", "alerts.yaml"])).toBe("accepted");
    expect(promtool(["test", "rules", "alerts.test.yaml"])).toBe("accepted");
    const alertsIn = (file, pattern) => [...read(file).matchAll(pattern)].map(([, name]) => name);
    expect(alertsIn("alerts.test.yaml", /- alertname: (\w+)/g)).toEqual(alertsIn("alerts.yaml", /- alert: (\w+)/g));
  });

  test("parses each query of the dashboard", () => {
    const sandbox = new Sandbox("dashboard");
    onTestFinished(() => sandbox.stop());
    const rules = JSON.parse(read("dashboard.json"))
      .panels.flatMap(({ targets }) => targets)
      .map(({ expr }, index) => ({ record: `query_${index}`, expr: expr.replaceAll("$__rate_interval", "5m") }));
    const file = join(sandbox.dir, "queries.json");
    writeFileSync(file, JSON.stringify({ groups: [{ name: "dashboard", rules }] }));
    expect(rules.length).toBeGreaterThan(10);
    expect(promtool(["check", "rules", file])).toBe("accepted");
  });

  test("finds no fault with the metrics' names and format", async () => {
    expect(promtool(["check", "metrics"], await new Metrics().scrape())).toBe("accepted");
  });
});
