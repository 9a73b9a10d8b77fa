import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { secretEntries } from "@hostwright/core";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../test/fixtures.ts";
import { openFileSecrets } from "./index.ts";

beforeEach(() => vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] }));
afterEach(() => vi.useRealTimers());

/** Lets quarter seconds pass, with the file system's events delivered in between. */
async function ticks(count = 8) {
  for (let tick = 0; tick < count; tick++) {
    await setImmediate();
    vi.advanceTimersToNextTimer();
  }
}

function write(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
  return dir;
}

function open(dir) {
  const secrets = openFileSecrets(dir);
  const heard = [];
  secrets.subscribe((name) => heard.push(name));
  onTestFinished(() => secrets.close());
  return { secrets, heard };
}

test("keys are read exactly as stored, without editors' files and folders", () => {
  const files = { "a/token": "\uFEFFt\r\n", "a/ca.crt": "c", "a/token~": "old", "a/.token.swp": "", "a/sub/key": "" };
  expect(open(write(scratch(), files)).secrets.get("a")).toEqual({ token: "\uFEFFt\r\n", "ca.crt": "c" });
});

test("gzip stays the bytes that it is", () => {
  const packed = gzipSync("#cloud-config\n");
  expect(secretEntries(open(write(scratch(), { "a/value": packed })).secrets.get("a"))).toEqual([["value", packed]]);
});

test.each(["..", ".", "", "../outside", "a/sub", "a/"])("%j is no secret's name", (name) => {
  const dir = write(scratch(), { "outside/token": "t", "secrets/a/sub/token": "t", "secrets/token": "t" });
  const { secrets } = open(join(dir, "secrets"));
  expect([secrets.get(name), secrets.locate(name)]).toEqual([undefined, expect.stringContaining("one path segment")]);
});

test.each([
  [{ "a/value": "x".repeat(1024 * 1024 + 1) }, "larger than 1 MiB"],
  [{ "a/token": Buffer.from("\uFEFFtoken", "utf16le") }, "token is not UTF-8"],
  [{ a: "token" }, "should be a folder"],
])("a secret that cannot be used is missing, and `locate` says why (%#)", (files, why) => {
  const { secrets } = open(write(scratch(), { ...files, "b/token": "t" }));
  expect([secrets.get("a"), secrets.get("b")]).toEqual([undefined, { token: "t" }]);
  expect(secrets.locate("a")).toContain(why);
});

test("a secret appears, changes and goes, with the whole folder", async () => {
  const dir = join(scratch(), "later");
  const { secrets, heard } = open(dir);
  for (const token of ["1", "2"]) {
    write(dir, { "a/token": token });
    await ticks();
    expect(secrets.get("a")).toEqual({ token });
  }
  rmSync(dir, { recursive: true });
  await ticks();
  expect([secrets.get("a"), heard]).toEqual([undefined, ["a", "a", "a"]]);
});

test("a file that is caught while it is saved again changes nothing", async () => {
  const dir = write(scratch(), { "a/token": "whole" });
  const { secrets, heard } = open(dir);
  const before = secrets.get("a");
  for (const token of ["", "wh", "whole"]) {
    write(dir, { "a/token": token });
    await ticks(1);
  }
  await ticks();
  expect(secrets.get("a")).toBe(before);
  expect(heard).toEqual([]);
});

test.each([
  ["a secret's volume", "a", "token", "token"],
  ["a projected volume", "", "a/token", "a"],
])("%s is followed through the kubelet's swap of ..data", async (_what, mount, path, link) => {
  const dir = scratch();
  const volume = join(dir, mount);
  const project = (version) => {
    write(volume, { [`..${version}/${path}`]: version });
    symlinkSync(`..${version}`, join(volume, "..data_tmp"));
    renameSync(join(volume, "..data_tmp"), join(volume, "..data"));
  };
  project("v1");
  symlinkSync(`..data/${link}`, join(volume, link));
  const { secrets, heard } = open(dir);
  expect(secrets.get("a")).toEqual({ token: "v1" });
  project("v2");
  rmSync(join(volume, "..v1"), { recursive: true });
  await ticks();
  expect([secrets.get("a"), heard]).toEqual([{ token: "v2" }, ["a"]]);
});

// Other systems deliver events later than the next turn of the event loop.
test.runIf(process.platform === "linux")("among 1,000 secrets, a change is seen within two seconds", async () => {
  const dir = write(scratch(), Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`s${n}/token`, "old"])));
  const { secrets } = open(dir);
  for (const token of ["in place", "in a new folder", "in place again"]) {
    if (token === "in a new folder") rmSync(join(dir, "s999"), { recursive: true });
    write(dir, { "s999/token": token });
    await ticks();
    expect(secrets.get("s999")).toEqual({ token });
  }
});
