import { expect, test } from "vitest";
import { setUp } from "../../../test/cloud.ts";

const rule = (port, cidrs) => ({ direction: "in", protocol: "tcp", port, cidrs });
const ranges = (third) => Array.from({ length: 80 }, (_, n) => `198.18.${third}.${n}/32`);

test("ranges are packed into as few rules as Hetzner takes, in one request for each change", async () => {
  const { person, object } = await setUp();
  const firewall = object("HostFirewall", "edge", { rules: [rule(22, ranges(0))] });
  const { id } = await firewall.converge();
  firewall.spec = { rules: [rule(22, ranges(0)), rule("22", ranges(1))] };
  await firewall.converge();
  expect(person.show("firewalls", id).rules.map(({ source_ips }) => source_ips.length)).toEqual([100, 60]);
  expect(person.changes.map(({ verb }) => verb)).toEqual(["create", "set_rules"]);
});

test("an adopted firewall's rules keep their shape, and `any` means all ports", async () => {
  const { person, object } = await setUp();
  const rules = ["192.0.2.0/24", "::/0"].map((cidr) => ({
    direction: "in",
    protocol: "tcp",
    port: "any",
    source_ips: [cidr],
  }));
  const id = person.create("firewalls", {
    name: "theirs",
    rules: [...rules, { ...rules[0], protocol: "icmp", port: undefined }],
  });
  const before = person.show("firewalls", id).rules;
  const firewall = object("HostFirewall", "edge", { rules: [rule(undefined, ["::/0"]), rule(22, ["0.0.0.0/0"])] });
  await Object.assign(firewall, { id: String(id), adopted: true }).converge();
  expect(person.show("firewalls", id).rules).toEqual([...before, expect.objectContaining({ port: "22" })]);
});

test("a selector is a user, even if it finds no server", async () => {
  const { person, object } = await setUp();
  const firewall = object("HostFirewall", "edge", { rules: [] });
  const { id } = await firewall.converge();
  person.act("firewalls", id, "apply_to_resources", {
    apply_to: [{ type: "label_selector", label_selector: { selector: "web" } }],
  });
  expect((await firewall.read()).usedBy).toEqual([{ what: 'the label selector "web"' }]);
});

test("a delete waits while Hetzner still counts a deleted server", async () => {
  const { simulator, rig, host, object } = await setUp();
  const firewall = object("HostFirewall", "edge", { rules: [] });
  await firewall.converge();
  simulator.vanish((await rig.provision(host({ firewalls: ["edge"] }))).id);
  expect(await firewall.session.delete(firewall.task(await firewall.read()))).toMatchObject({ kind: "waiting" });
  await firewall.destroy();
  expect(simulator.objects.ids("HostFirewall")).toEqual([]);
});
