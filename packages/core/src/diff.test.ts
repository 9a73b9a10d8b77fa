import { expect, test } from "vitest";
import { cloud } from "../test/providers.ts";
import { described, installedFrom } from "../test/situation.ts";
import { installDrift, needsAliases, rebuildingHash, withAliases } from "./diff.ts";

const host = (spec) => described(cloud, spec);
const recorded = (spec) => installedFrom(host(spec));
/** All that is left of an install once the state is lost. */
const marked = (spec) => ({ hash: recorded(spec).hash });
const driftOf = (installed, spec) =>
  installDrift(host(spec), installed, "web-1").map(({ field, effect }) => `${field}: ${effect}`);

// Hashes of the example block as version 1 made them. Servers still carry such hashes, so these never change.
const version1 = { hash: "salt.4ec399c6d2dcd678b159a6ea" };
const version1WithDefault = { hash: "salt.045247fc50251a6e593ddbc6" };

const defaultDisk = { cloud: { disk: 20 } };
const ubuntu = { cloud: { image: "ubuntu" } };
const fromSecret = (key) => ({ userData: { secretRef: { name: "boot", ...(key && { key }) } } });
const greeting = (vars) => ({ userData: { inline: "echo @@hostwright.vars.word@@" }, vars });
const unnamed = ["an install-time field: replace"];

// biome-ignore format: a table
test.each([
  ["nothing has changed", recorded(), {}, []],
  ["the image has changed", recorded(), ubuntu, ["image: rebuild"]],
  ["the location has changed", recorded(), { cloud: { location: "south" } }, ["location: replace"]],
  ["only fields that need no install have changed", recorded(), { cloud: { size: "large", tag: "blue" } }, []],
  ["a default is written out", recorded(), defaultDisk, []],
  ["a default is no longer written out", recorded(defaultDisk), {}, []],
  ["a default is changed", recorded(), { cloud: { disk: 40 } }, ["disk: replace"]],
  ["the default key of a secret is written out", recorded(fromSecret()), fromSecret("value"), []],
  ["another key of the secret is read", recorded(fromSecret()), fromSecret("user-data"), ["userData: replace"]],
  ["the name that it runs under is written out", recorded(), { hostname: "web-1" }, []],
  ["it is given another host name", recorded(), { hostname: "web-2" }, ["hostname: replace"]],
  ["a var that user data uses has changed", recorded(greeting({ word: "a" })), greeting({ word: "b" }),
    ["vars: replace"]],
  ["a var that nothing uses is added", recorded(greeting({ word: "a" })), greeting({ word: "a", rack: "1" }), []],
  ["there is no hash", undefined, ubuntu, []],
  ["only the hash is left, and nothing has changed", marked(), {}, []],
  ["only the hash is left, and a default is written out", marked(), defaultDisk, []],
  ["only the hash is left, and the host name is written out", marked(), { hostname: "web-1" }, []],
  ["only the hash is left, and the image has changed", marked(), ubuntu, unnamed],
  ["the hash is of version 1, and nothing has changed", version1, {}, []],
  ["the hash is of version 1, and a default is written out", version1, defaultDisk, []],
  ["the hash is of version 1, and covers a default that is still written", version1WithDefault, defaultDisk, []],
  ["the hash is of version 1, and the image has changed", version1, ubuntu, unnamed],
  ["a record of version 1 has a default that is no longer written",
    { ...version1WithDefault, fields: { image: "debian", location: "north", disk: 20 } }, {}, []],
  ["a rebuild may be under way", { hash: rebuildingHash }, {}, ["a rebuild that may not have happened: rebuild"]],
])("drift when %s", (_words, installed, spec, drift) => {
  expect(driftOf(installed, spec)).toEqual(drift);
});

const aliases = { image: { debian: "42", 42: "debian", ubuntu: "43", 43: "ubuntu" } };
const image = (value, more) => ({ cloud: { image: value, ...more } });

// biome-ignore format: a table
test.each([
  ["a name is changed for its id", recorded(), image("42"), []],
  ["a name is changed for its id, as a number", recorded(), image(42), []],
  ["an id is changed for its name", recorded(image(42)), {}, []],
  ["a name is changed for another image's id", recorded(), image("43"), ["image: rebuild"]],
  ["the location changes beside the spelling", recorded(), image("42", { location: "south" }), ["location: replace"]],
  ["only the hash is left, and a name is changed for its id", marked(), image("42"), []],
  ["only the hash is left, and the id is another image's", marked(), image("43"), unnamed],
  ["the hash is of version 1, and a name is changed for its id", version1, image("42"), []],
])("the provider is asked for aliases once when %s", (_words, installed, spec, drift) => {
  const asks = (it) => needsAliases(host(spec), it, installDrift(host(spec), it, "web-1"));
  const compared = withAliases(host(spec), installed, aliases, "web-1");
  expect([asks(installed), asks(compared)]).toEqual([true, false]);
  expect(driftOf(compared, spec)).toEqual(drift);
});
