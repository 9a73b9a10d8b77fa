import * as Type from "typebox";
import { expect, test } from "vitest";
import { checked, fitting, itemsOf, mapOf, maybe, nullable } from "./replies.ts";
import { orStranger, sortOut } from "./strangers.ts";

const Identity = Type.Object({ id: Type.String(), name: Type.String(), labels: mapOf(Type.String()) });
const Body = Type.Object({
  ...Identity.properties,
  image: nullable(Type.Object({ id: Type.Integer() })),
  disks: maybe(Type.Array(Type.Object({ size: Type.Integer() }))),
});
const good = { id: "1", name: "web", labels: {}, image: null };

test("fields that the schema does not name are let through", () => {
  const server = { ...good, colour: "red", image: { id: 1, age: 3 } };
  expect(itemsOf({ servers: [server], more: 1 }, "servers", fitting(Body))).toEqual([server]);
});

test.each([
  [null, "the body must be object"],
  [{}, "servers is missing"],
  [{ servers: null }, "servers must be array"],
  [{ servers: [good, { id: "2", name: "db", image: null }] }, "servers[1].labels is missing"],
  [{ servers: [{ ...good, labels: null }] }, "servers[0].labels must be object"],
  [{ servers: [{ ...good, image: {} }] }, "servers[0].image.id is missing"],
  [{ servers: [{ ...good, disks: [{ size: "hunter2" }] }] }, "servers[0].disks[0].size must be integer"],
])("%j is refused by its field, and no value is shown", (json, message) => {
  expect(() => itemsOf(json, "servers", fitting(Body))).toThrow(expect.objectContaining({ message }));
});

const listed = orStranger(fitting(Body), (value, place) => {
  const { id, name, labels } = checked(Identity, value, place);
  return { id, name, mark: labels.fleet ? { format: 1, fleet: labels.fleet, host: name } : undefined };
});

test("an odd server without a mark is set apart", () => {
  const servers = [good, { id: "2", name: "db", labels: { team: "ops" } }];
  expect(sortOut(itemsOf({ servers }, "servers", listed))).toEqual([
    [good],
    { unreadable: [{ id: "2", name: "db", problem: "image is missing" }] },
  ]);
});

test.each([
  ["has a mark", { id: "2", name: "db", labels: { fleet: "prod" } }, "servers[0].image is missing"],
  ["may have a mark", { id: "2", name: "db", image: null }, "servers[0].labels is missing"],
])("an odd server that %s fails the listing", (_what, server, message) => {
  expect(() => itemsOf({ servers: [server] }, "servers", listed)).toThrow(message);
});
