import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { canGetPrograms, ensurePrograms, howToGetMicromamba } from "@hostwright/lab/conda";
import { available } from "@hostwright/lab/process";
import { describe, expect, test } from "vitest";
import { workflow } from "./workflow.ts";

const packages = ["actionlint"];

describe.skipIf(!available(canGetPrograms("actionlint", packages), howToGetMicromamba))("the pull request job", () => {
  test("passes actionlint, and uses no secret", async () => {
    const program = join(await ensurePrograms("actionlint", packages), "actionlint");
    const lint = (input) => spawnSync(program, ["-"], { input, encoding: "utf8" });
    expect(lint(workflow)).toMatchObject({ status: 0, stdout: "" });
    expect(lint(workflow.replace("runs-on", "run-on")).status).toBe(1);
    expect(workflow).not.toContain("secrets.");
  }, 300_000);
});
