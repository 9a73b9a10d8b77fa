import { describe, expect, test } from "vitest";
import { openProject } from "./api.ts";

describe.each([
  ["networks", { ip_range: "10.0.0.0/16" }],
  ["firewalls", {}],
  ["placement_groups", { type: "spread" }],
  ["load_balancers", { load_balancer_type: "lb11", location: "fsn1" }],
])("%s", (collection, least) => {
  test("are made, relabelled and deleted, and each request is recorded", async () => {
    const { make, read, send, attempt, simulator, person } = openProject();
    const id = await make(collection, { ...least, name: "a", labels: { team: "ops", tier: "1" } });
    send("PUT", `/${collection}/${id}`, { labels: { team: "web" } });
    expect(read(collection, id).labels).toEqual({ team: "web" });
    expect(send("DELETE", `/${collection}/${id}`)).toEqual({ status: 204 });
    expect(await attempt("DELETE", `/${collection}/${id}`)).toBe("404 not_found");
    expect(person.changes.map(({ verb, labels }) => `${verb} ${labels.team}`)).toEqual([
      "create ops",
      "update ops",
      "delete web",
    ]);
    expect(simulator.requests).toBe(5);
  });

  test("have unique names, valid labels and a quota", async () => {
    const { make, attempt, person } = openProject();
    await make(collection, { ...least, name: "a" });
    const id = await make(collection, { ...least, name: "b" });
    expect(await attempt("POST", `/${collection}`, { ...least, name: "a" })).toBe("409 uniqueness_error");
    expect(await attempt("PUT", `/${collection}/${id}`, { name: "a" })).toBe("409 uniqueness_error");
    expect(await attempt("PUT", `/${collection}/${id}`, { labels: { "hetzner.cloud/a": "" } })).toBe(
      "422 invalid_input",
    );
    person.limit(collection, 2);
    expect(await attempt("POST", `/${collection}`, { ...least, name: "c" })).toBe("403 resource_limit_exceeded");
  });

  test("can be missing from a listing at first, and still be read by id", async () => {
    const { make, read, send, simulator, clock } = openProject();
    simulator.lagListings(60_000);
    const id = await make(collection, { ...least, name: "a" });
    expect([send("GET", `/${collection}`)[collection], read(collection, id).name]).toEqual([[], "a"]);
    await clock.advance(30_000);
    expect(send("GET", `/${collection}`)[collection]).toMatchObject([{ id }]);
  });

  test("are made by a person at no cost and with no record", () => {
    const { simulator, person } = openProject();
    const id = person.create(collection, { ...least, name: "a" });
    expect(() => person.create(collection, { ...least, name: "a" })).toThrow("name is already used");
    expect([person.list(collection), person.changes, simulator.requests]).toMatchObject([[{ id }], [], 0]);
  });
});

test.each([
  ["env=live", "a"],
  ["env==live", "a"],
  ["env!=live", "b c"],
  ["env", "a b"],
  ["!env", "c"],
  ["env in (live, test)", "a b"],
  ["env notin (live,test)", "c"],
  ["env in (live,test),!team", "b"],
])("the selector %s finds %s", (selector, names) => {
  const { send, simulator } = openProject();
  const all = { a: { env: "live", team: "ops" }, b: { env: "test" }, c: {} };
  for (const [name, labels] of Object.entries(all)) simulator.add("firewalls", name, { labels });
  const { firewalls } = send("GET", `/firewalls?label_selector=${encodeURIComponent(selector)}`);
  expect(firewalls.map(({ name }) => name).join(" ")).toBe(names);
});

test.each([
  ["networks", "409 conflict"],
  ["load_balancers", "423 locked"],
])("%s take one change at a time, which can fail late, and can be protected", async (collection, busy) => {
  const { send, attempt, act, read, simulator } = openProject();
  const id = simulator.add(collection, "a");
  simulator.failAction("change_protection");
  const { action } = send("POST", `/${collection}/${id}/actions/change_protection`, { delete: true });
  expect(await attempt("PUT", `/${collection}/${id}`, { labels: {} })).toBe(busy);
  expect(send("GET", `/actions?id=${action.id}`).actions).toMatchObject([{ status: "error" }]);
  expect([read(collection, id).protection.delete, send("GET", "/servers/actions").actions]).toEqual([false, []]);
  await act(collection, id, "change_protection", { delete: true });
  expect(await attempt("DELETE", `/${collection}/${id}`)).toBe("423 protected");
});

test("a placement group takes ten servers, and its delete lets them go", async () => {
  const { make, server, attempt, read, person } = openProject();
  const placement_group = await make("placement_groups", { name: "g", type: "spread" });
  const ids = [];
  for (let n = 0; n < 10; n++) ids.push(await server(`s${n}`, { placement_group }));
  await expect(server("more", { placement_group })).rejects.toThrow("placement_group_member_limit_reached");
  await attempt("DELETE", `/servers/${ids.pop()}`);
  ids.push(await server("more", { placement_group }));
  expect(await attempt("DELETE", `/placement_groups/${placement_group}`)).toBe("ok");
  expect([person.changes.at(-1).users, read("servers", ids[0]).placement_group]).toEqual([ids, null]);
});
