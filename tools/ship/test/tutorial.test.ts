import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "@hostwright/lab/process";
import { expect, onTestFinished, test } from "vitest";
import { hostwright, writeFiles } from "../../../apps/manager/test/command.ts";
import { root } from "../src/programs.ts";

const page = readFileSync(join(root, "docs/tutorial.md"), "utf8");
const blocks = (language) =>
  [...page.matchAll(new RegExp(`^\`\`\`${language}\n(.+?)^\`\`\``, "gms"))].map(([, text]) => text);

/** A diff's first line names its files. The rest gives the beginnings of lines. */
function applyDiff(dir, diff) {
  const [heading, ...lines] = diff.trimEnd().split("\n");
  const without = (sign) => lines.flatMap((line) => (line.startsWith(sign) ? [] : `\n${line.slice(1)}`)).join("");
  for (const file of heading.match(/[\w-]+\.yaml/g)) {
    const text = readFileSync(join(dir, file), "utf8");
    expect(text).toContain(without("+"));
    writeFiles(dir, { [file]: text.replaceAll(without("+"), without("-")) });
  }
}

test("the tutorial shows what init writes, each of its edits is valid, and its upgrade is planned as shown", async () => {
  const sandbox = new Sandbox("tutorial");
  onTestFinished(() => sandbox.stop());
  const [dir, before] = ["cluster", "before"].map((name) => join(sandbox.dir, name));
  const [, options] = /^hostwright init cluster (.+)/m.exec(page);
  expect(await hostwright(["init", dir, ...options.split(" ")])).toMatchObject({ status: 0 });
  expect(readFileSync(join(dir, "workers.yaml"), "utf8")).toContain(blocks("yaml")[0]);

  const plans = [];
  for (const diff of blocks("diff")) {
    cpSync(dir, before, { recursive: true });
    applyDiff(dir, diff);
    const validated = await hostwright(["validate", dir]);
    expect(validated).toMatchObject({ status: 0, stderr: "" });
    expect(page).toContain(`$ hostwright validate .\n${validated.stdout}`);
    if (diff.includes("+    version: v1.34"))
      plans.push((await hostwright(["plan", dir, "--base", before, "--offline"])).stdout);
  }
  const [upgrade] = /^~ change HostCluster main\n.+?\n\n/ms.exec(page);
  expect(plans).toEqual([expect.stringContaining(upgrade)]);
}, 120_000);
