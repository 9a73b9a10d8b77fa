import { expect, test } from "vitest";
import type { KubeObject } from "./list.ts";
import { View } from "./view.ts";

const at = (version: number, uid = "first") => ({ metadata: { name: "a", uid, resourceVersion: String(version) } });

function listed(version: number, ...objects: KubeObject[]) {
  const heard: string[] = [];
  const view = new View({
    onPut: ({ metadata }) => heard.push(`put ${metadata.resourceVersion}`),
    onRemove: ({ metadata }) => heard.push(`remove ${metadata.uid}`),
  });
  const list = (position: number, ...items: KubeObject[]) => {
    view.beginListing();
    for (const item of items) view.observed(item);
    view.endListing(String(position));
  };
  list(version, ...objects);
  heard.length = 0;
  return { view, heard, list };
}

test("own writes are told once, and the watch's older versions not at all", () => {
  const { view, heard } = listed(8, at(8));
  view.wrote(at(10));
  for (const version of [9, 10, 11]) view.observed(at(version));
  view.wrote(at(11));
  expect(heard).toEqual(["put 10", "put 11"]);
});

test("a late answer does not bring back a removed object", () => {
  const { view, heard } = listed(8, at(8));
  view.observedRemoval(at(10));
  view.position = "10";
  view.wrote(at(9));
  expect(heard).toEqual(["remove first"]);
});

test("the watch's account of a removed object touches neither it nor its successor", () => {
  const { view, heard } = listed(8, at(8));
  view.wroteRemoval(at(8));
  view.observed(at(9));
  view.wrote(at(11, "second"));
  view.observedRemoval(at(10));
  view.observed(at(11, "second"));
  expect(heard).toEqual(["remove first", "put 11"]);
});

test("a listing tells only of differences, and a new uid is a removal and a put", () => {
  const { heard, list } = listed(8, at(8));
  list(9, at(8));
  list(12, at(12, "second"));
  list(13);
  expect(heard).toEqual(["remove first", "put 12", "remove second"]);
});

test.each([
  [11, ["put 11"]],
  [9, ["put 9", "remove first"]],
])("an object written at %i is missing from a listing at 10", (version, expected) => {
  const { view, heard } = listed(8);
  view.beginListing();
  view.wrote(at(version));
  view.endListing("10");
  expect(heard).toEqual(expected);
});

test("a listing wins after a restore has set the versions back", () => {
  const { view, heard, list } = listed(80, at(80));
  view.wrote(at(90));
  list(5, at(5));
  view.wrote(at(6));
  expect(heard).toEqual(["put 90", "put 5", "put 6"]);
});
