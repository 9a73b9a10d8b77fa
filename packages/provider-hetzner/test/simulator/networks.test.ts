import { expect, test } from "vitest";
import { openProject, zone } from "./api.ts";

const vswitch = { ...zone, type: "vswitch", ip_range: "10.0.9.0/24", vswitch_id: 7 };

test.each(["198.18.0.0/16", "10.0.0.0/25", "10.0.0.1/16", "fd00::/48", "10.0.0.0"])(
  "no network has the range %s",
  async (ip_range) => {
    expect(await openProject().attempt("POST", "/networks", { name: "a", ip_range })).toBe("422 invalid_input");
  },
);

test.each([
  ["add_subnet", { ...zone, ip_range: "10.1.0.0/24" }],
  ["add_subnet", { ...zone, ip_range: "10.0.1.128/25" }],
  ["add_subnet", { ...zone, ip_range: "10.0.2.0/31" }],
  ["add_subnet", { ...zone, ip_range: "10.0.64.0/24" }],
  ["add_subnet", { ...zone, network_zone: "us-east" }],
  ["add_subnet", { ...zone, vswitch_id: 8 }],
  ["add_route", { destination: "10.0.1.0/25", gateway: "10.0.1.5" }],
  ["add_route", { destination: "198.18.0.0/24", gateway: "10.0.1.5" }],
  ["add_route", { destination: "10.9.0.0/24", gateway: "10.0.0.1" }],
  ["add_route", { destination: "10.9.0.0/24", gateway: "10.0.9.5" }],
  ["change_ip_range", { ip_range: "10.0.0.0/17" }],
  ["change_ip_range", { ip_range: "10.2.0.0/15" }],
])("%s is refused for %j", async (verb, request) => {
  const { network, act, person } = openProject();
  const id = await network("main", [{ ...zone, ip_range: "10.0.1.0/24" }, vswitch]);
  person.act("networks", id, "add_route", { destination: "10.0.64.0/18", gateway: "10.0.1.5" });
  expect(await act("networks", id, verb, request)).toBe("422 invalid_input");
});

test("subnets and routes come and go, and the range grows", async () => {
  const { network, act, read } = openProject();
  const id = await network("main", [zone]);
  const [kept, dropped] = ["0.0.0.0/0", "10.9.0.0/24"].map((destination) => ({ destination, gateway: "10.0.1.5" }));
  for (const route of [kept, dropped]) await act("networks", id, "add_route", route);
  for (const subnet of [zone, vswitch]) await act("networks", id, "add_subnet", subnet);
  await act("networks", id, "delete_subnet", { ip_range: "10.0.0.0/24" });
  await act("networks", id, "delete_route", dropped);
  await act("networks", id, "change_ip_range", { ip_range: "10.0.0.0/15" });
  expect(read("networks", id)).toMatchObject({
    ip_range: "10.0.0.0/15",
    routes: [kept],
    subnets: [
      { ip_range: "10.0.1.0/24", gateway: "10.0.0.1" },
      { ...vswitch, gateway: "10.0.9.1" },
    ],
  });
  await expect(network("other", [vswitch])).rejects.toThrow("vswitch_id_already_used");
});

test("servers get addresses from cloud subnets, while they last", async () => {
  const { network, server, read, act } = openProject();
  const id = await network("main", [vswitch, { ...zone, ip_range: "10.0.0.0/30" }]);
  const first = await server("a", { networks: [id] });
  expect(read("servers", first).private_net).toMatchObject([{ ip: "10.0.0.2" }]);
  await expect(server("b", { networks: [id] })).rejects.toThrow("no_subnet_available");
  expect(await act("networks", id, "delete_subnet", { ip_range: "10.0.0.0/30" })).toBe("422 service_error");
  expect(await act("servers", first, "attach_to_network", { network: await network("twin") })).toBe(
    "422 networks_overlap",
  );
});

test("a delete detaches every server and load balancer", async () => {
  const { network, server, read, attempt, simulator, person } = openProject();
  const id = await network();
  const users = [await server("a", { networks: [id] }), simulator.add("load_balancers", "b", { network: id })];
  expect(read("networks", id)).toMatchObject({ servers: [users[0]], load_balancers: [users[1]] });
  expect(await attempt("DELETE", `/networks/${id}`)).toBe("ok");
  expect([read("servers", users[0]).private_net, read("load_balancers", users[1]).private_net]).toEqual([[], []]);
  expect(person.changes.at(-1)).toMatchObject({ verb: "delete", users });
});
