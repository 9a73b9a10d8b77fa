import { expect, test } from "vitest";
import { openProject } from "./api.ts";

const ssh = { direction: "in", protocol: "tcp", port: "22", source_ips: ["192.0.2.0/24"] };
const blocks = (count) => Array.from({ length: count }, (_, n) => `192.0.2.${n}/32`);
const onServer = (id) => [{ type: "server", server: { id } }];

test.each([
  ["host bits", [{ ...ssh, source_ips: ["192.0.2.1/24"] }]],
  ["a bare address", [{ ...ssh, source_ips: ["192.0.2.1"] }]],
  ["no port", [{ ...ssh, port: undefined }]],
  ["a backward range", [{ ...ssh, port: "90-80" }]],
  ["a port on icmp", [{ ...ssh, protocol: "icmp" }]],
  ["sources on the way out", [{ ...ssh, direction: "out" }]],
  ["101 blocks", [{ ...ssh, source_ips: blocks(101) }]],
  ["51 rules", Array(51).fill(ssh)],
  ["600 effective rules", Array(6).fill({ ...ssh, source_ips: blocks(100) })],
])("rules with %s are refused", async (_what, rules) => {
  expect(await openProject().attempt("POST", "/firewalls", { name: "a", rules })).toBe("422 invalid_input");
});

test("set_rules replaces all, in Hetzner's own spelling, with an action for each server", async () => {
  const { make, server, send, read, clock } = openProject();
  const id = await make("firewalls", { name: "a", rules: [ssh], apply_to: onServer(await server("a")) });
  const rules = [{ direction: "out", protocol: "icmp", destination_ips: ["2001:DB8:0:0::/64"] }];
  const { actions } = send("POST", `/firewalls/${id}/actions/set_rules`, { rules });
  expect(actions.map(({ command }) => command)).toEqual(["set_firewall_rules", "apply_firewall"]);
  expect(read("firewalls", id).rules).toMatchObject([ssh]);
  await clock.advance(5000);
  expect(read("firewalls", id).rules).toEqual([
    { ...rules[0], port: null, description: null, source_ips: [], destination_ips: ["2001:db8::/64"] },
  ]);
});

test("a firewall cannot be deleted while it is applied, nor just after", async () => {
  const { make, server, send, attempt, act, clock } = openProject();
  const id = await make("firewalls", { name: "a" });
  const subjects = onServer(await server("a", { firewalls: [{ firewall: id }] }));
  expect(await act("firewalls", id, "apply_to_resources", { apply_to: subjects })).toBe("422 firewall_already_applied");
  expect(await attempt("DELETE", `/firewalls/${id}`)).toBe("422 resource_in_use");
  send("POST", `/firewalls/${id}/actions/remove_from_resources`, { remove_from: subjects });
  await clock.advance(4000);
  expect(await attempt("DELETE", `/firewalls/${id}`)).toBe("422 resource_in_use");
  expect(await attempt("DELETE", `/firewalls/${id}`)).toBe("ok");
});

test("a selector reaches a server late, and cannot be taken off it", async () => {
  const { make, server, read, act, simulator, clock } = openProject();
  const id = await make("firewalls", {
    name: "a",
    apply_to: [{ type: "label_selector", label_selector: { selector: "web" } }],
  });
  const web = await server("web");
  simulator.labelByHand(web, { web: "" });
  expect(read("servers", web).public_net.firewalls).toEqual([]);
  await clock.advance(5000);
  expect(read("servers", web).public_net.firewalls).toMatchObject([{ id }]);
  expect(read("firewalls", id).applied_to).toMatchObject([{ applied_to_resources: onServer(web) }]);
  const refusal = await act("firewalls", id, "remove_from_resources", { remove_from: onServer(web) });
  expect(refusal).toBe("422 firewall_managed_by_label_selector");
});

test("a server takes five firewalls, on a public interface", async () => {
  const { server, network, act, simulator } = openProject();
  const [sixth, ...five] = [..."abcdef"].map((name) => simulator.add("firewalls", name));
  const apply = (id) => act("firewalls", sixth, "apply_to_resources", { apply_to: onServer(id) });
  const full = await server("full", { firewalls: five.map((firewall) => ({ firewall })) });
  const hidden = await server("hidden", {
    networks: [await network()],
    public_net: { enable_ipv4: false, enable_ipv6: false },
  });
  expect([await apply(full), await apply(hidden), await apply(1)]).toEqual([
    "403 resource_limit_exceeded",
    "422 private_net_only_server",
    "404 firewall_resource_not_found",
  ]);
});
