import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { hostwright } from "../../../apps/manager/test/command.ts";
import { root } from "../src/programs.ts";

const read = (path) => readFileSync(join(root, path), "utf8");
const found = (text, pattern) => [...text.matchAll(pattern)].map(([, match]) => match);

const pages = execFileSync("git", ["ls-files", "*.md"], { cwd: root, encoding: "utf8" }).trim().split("\n");
const prose = (path) => read(path).replace(/^ *```.*?^ *```/gms, "");

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(path) {
  return found(prose(path).toLowerCase(), /^#+ (.+)/gm).map((title) =>
    title.replace(/[^\w -]/g, "").replaceAll(" ", "-"),
  );
}

test("every link in the manual leads to a file, and to a heading if it names one", () => {
  const links = pages.flatMap((page) => found(prose(page), /\]\((?!https?:)([^)]+)\)/g).map((link) => [page, link]));
  const broken = links.filter(([page, link]) => {
    const [file, anchor] = link.split("#");
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(links.length).toBeGreaterThan(100);
  expect(broken).toEqual([]);
});

test("every command that the manual shows exists, and takes the options that are shown with it", async () => {
  const shown = pages.flatMap((page) => found(read(page), /(?:`|^ *|\$ |\| )hostwright (?!\w+=)([a-z][^`|>#&\n]*)/gm));
  const unknown = [];
  for (const name of new Set(shown.map((line) => line.split(" ")[0]))) {
    const help = (await hostwright([name, "--help"])).stdout;
    const options = shown
      .filter((line) => line.startsWith(`${name} `))
      .flatMap((line) => found(line, / (--?[a-z-]+)/g));
    if (!help.includes(`Usage: hostwright ${name}`)) unknown.push(name);
    for (const option of options) if (!new RegExp(` ${option}[ ,\n]`).test(help)) unknown.push(`${name} ${option}`);
  }
  expect(shown.length).toBeGreaterThan(100);
  expect(unknown).toEqual([]);
});

describe("the troubleshooting page", () => {
  const page = read("docs/troubleshooting.md");
  const source = read("packages/core/src/reasons.ts");
  const wordsOf = (type) => found(new RegExp(`type ${type} =([^;]+);`).exec(source)[1], /"(\w+)"/g);
  const firstCells = (text) => found(text, /^\|([^|]+)\|/gm).flatMap((cell) => found(cell, /`([A-Z]\w+)`/g));
  const faultClasses = found(/faultClasses = \[([^\]]+)/.exec(read("packages/errors/src/fault.ts"))[1], /"(\w+)"/g);
  const reasons = [...found(source, /type (\w+) =/g).flatMap(wordsOf), ...faultClasses];

  test("has a row for each reason to hold, and for no other", () => {
    const [section] = found(page, /^## Held for approval$(.+?)^## /gms);
    expect(firstCells(section).sort()).toEqual(wordsOf("HoldReason").sort());
  });

  // Any wait becomes a stall at its deadline, so only good news is exempt.
  test("has a row for each reason that is not good news", () => {
    const ready = ["Healthy", "Listed", "Watched", "WaitingForWindow", "Renewing"];
    const events = ["Bound", "Created", "Adopted", "Enrolled", "Wiped", "Recovered", "Requested"];
    const known = [...firstCells(page), ...wordsOf("HostPhase"), ...ready, ...events];
    expect(reasons).toContain("DrainOverdue");
    expect(reasons.filter((reason) => !known.includes(reason))).toEqual([]);
  });

  test("has no row for a reason that the product lacks", () => {
    const others = ["Drifted", "NotObserved", "BadRevision", "StoreUnwritable"];
    expect(firstCells(page).filter((word) => ![...reasons, ...others].includes(word))).toEqual([]);
  });
});
