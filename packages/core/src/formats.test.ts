import { expect, test } from "vitest";
import { installDrift, installHash } from "./diff.ts";
import { decodeMark, encodeMark, isOurs, mintToken } from "./mark.ts";
import { render } from "./placeholders.ts";

test("a mark of format 1 reads back whole among other people's labels", () => {
  const labels = {
    "hw/format": "1",
    "hw/fleet": "prod",
    "hw/host": "a",
    "hw/pool": "p",
    "hw/token": "t",
    "hw/hash": "s.h",
  };
  const mark = decodeMark({ ...labels, team: "web" }, "hw/");
  expect([isOurs(mark, "prod"), encodeMark(mark, "hw/")]).toEqual([true, labels]);
});

test("a later or damaged mark is somebody's, and never ours", () => {
  for (const labels of [
    { format: "3", fleet: "prod", host: "a" },
    { fleet: "prod", host: "a" },
  ]) {
    const mark = decodeMark(labels, "");
    expect([mark !== undefined, isOurs(mark, "prod")]).toEqual([true, false]);
  }
});

test("a token sorts after the one before it, even if the clock went back", () => {
  const first = mintToken(2_000_000, "fffffffffff");
  expect(mintToken(1_000_000, "00000000000", first) > first).toBe(true);
});

// Servers carry this hash. If it changed, an upgrade would show every host as drifted.
test("the hash of the install-time fields is fixed, whatever their order and the other fields", () => {
  const provider = { fields: { image: "rebuild", location: "replace", labels: "inPlace" } };
  const spec = { userData: { inline: "x @@hostwright.vars.a@@" }, vars: { a: "1", unused: "2" } };
  const hostOf = (block) => ({ provider, spec, subject: { name: "a", spec: block } });
  const [plain, reordered] = [
    hostOf({ image: "debian-12", location: "fsn1" }),
    hostOf({ labels: { a: "b" }, location: "fsn1", image: "debian-12" }),
  ];
  for (const host of [plain, reordered]) expect(installHash(host, "salt")).toBe("v2.salt.d42178724fada75569f20c31");

  const ofVersion1 = { hash: "salt.d42178724fada75569f20c31" };
  expect(installDrift(reordered, ofVersion1, "a")).toEqual([]);
  expect(installDrift(hostOf({ image: "debian-13", location: "fsn1" }), ofVersion1, "a")).toHaveLength(1);
});

test("placeholders are filled once, filters quote, and other syntaxes are left alone", () => {
  const values = new Map([
    ["a", "it's @@hostwright.b@@"],
    ["b", "no"],
  ]);
  expect(render("@@hostwright.a|shell@@ @@hostwright.a|json@@ $a {{ a }}", values).text).toBe(
    `'it'\\''s @@hostwright.b@@' "it's @@hostwright.b@@" $a {{ a }}`,
  );
  expect(render("@@hostwright.c@@", values)).toEqual({ kind: "invalid", message: expect.stringContaining("a, b") });
});
