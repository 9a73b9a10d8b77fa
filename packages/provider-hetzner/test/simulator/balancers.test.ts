import { expect, test } from "vitest";
import { openProject, zone } from "./api.ts";

const least = { name: "api", load_balancer_type: "lb11", location: "fsn1" };
const health_check = { protocol: "tcp", port: 6443, interval: 60, timeout: 10, retries: 3 };
const service = (port) => ({
  protocol: "tcp",
  listen_port: port,
  destination_port: 6443,
  proxyprotocol: false,
  health_check,
});
const server = (id, use_private_ip) => ({ type: "server", server: { id }, use_private_ip });
const address = (ip) => ({ type: "ip", ip: { ip } });

async function withBalancer(more = {}) {
  const project = openProject();
  const network = await project.network();
  const id = await project.make("load_balancers", { ...least, services: [service(6443)], ...more });
  return {
    ...project,
    network,
    change: (verb, request) => project.act("load_balancers", id, verb, request),
    show: () => project.read("load_balancers", id),
  };
}

test("a load balancer has its address once it is built, and is gone if that fails", async () => {
  const { send, read, make, clock, simulator } = openProject();
  const { load_balancer: made } = send("POST", "/load_balancers", least);
  expect(made.public_net.ipv4.ip).toBeNull();
  await clock.advance(5000);
  expect(read("load_balancers", made.id).public_net.ipv4.ip).toMatch(/^198\.1[89]\./);
  simulator.failAction("create_load_balancer");
  expect(simulator.has(await make("load_balancers", { ...least, name: "b" }))).toBe(false);
  await expect(make("load_balancers", { ...least, name: "c", network_zone: "eu-central" })).rejects.toThrow(
    "invalid_input",
  );
});

test("services are keyed by port, and limited by the type", async () => {
  const { change, show, send } = await withBalancer({ services: [1, 2, 3, 4, 5].map(service) });
  expect(send("GET", "/load_balancer_types?name=lb11").load_balancer_types).toMatchObject([{ max_services: 5 }]);
  expect(await change("add_service", service(1))).toBe("412 source_port_already_used");
  expect(await change("add_service", service(6))).toBe("403 resource_limit_exceeded");
  await change("change_type", { load_balancer_type: "lb21" });
  await change("add_service", service(6));
  expect(await change("change_type", { load_balancer_type: "lb11" })).toBe("422 invalid_load_balancer_type");
  await change("delete_service", { listen_port: 1 });
  await change("update_service", {
    listen_port: 2,
    health_check: { ...health_check, protocol: "http", http: { path: "/readyz" } },
  });
  expect(show().services.map(({ listen_port }) => listen_port)).toEqual([2, 3, 4, 5, 6]);
  expect(show().services[0].health_check).toMatchObject({
    interval: 60,
    http: { path: "/readyz", status_codes: ["2??", "3??"] },
  });
});

test("a private target needs both ends in the network, and a private balancer only such targets", async () => {
  const { change, show, network, server: make } = await withBalancer();
  const [inside, outside] = [
    await make("a", { networks: [network], public_net: { enable_ipv4: false } }),
    await make("b"),
  ];
  const steps = [
    ["add_target", server(inside, true), "422 load_balancer_not_attached_to_network"],
    ["add_target", server(inside, false), "422 resolve_cloud_public_targets_error"],
    ["attach_to_network", { network, ip: "10.0.1.1" }, "422 ip_not_available"],
    ["attach_to_network", { network, ip: "10.0.1.9" }, "ok"],
    ["attach_to_network", { network }, "422 load_balancer_already_attached"],
    ["add_target", server(outside, true), "422 resolve_cloud_private_targets_error"],
    ["add_target", server(inside, true), "ok"],
    ["add_target", server(inside, true), "422 target_already_defined"],
    ["add_target", server(outside, false), "ok"],
    ["disable_public_interface", undefined, "422 targets_without_use_private_ip"],
    ["remove_target", server(outside), "ok"],
    ["disable_public_interface", undefined, "ok"],
    ["add_target", server(outside, false), "422 load_balancer_public_interface_disabled"],
  ];
  for (const [verb, request, result] of steps) expect([verb, await change(verb, request)]).toEqual([verb, result]);
  expect(show()).toMatchObject({ private_net: [{ network, ip: "10.0.1.9" }], targets: [server(inside, true)] });
});

test("an IP target is the owner's, or behind the vSwitch", async () => {
  const { change, network, person } = await withBalancer();
  const add = (ip) => change("add_target", address(ip));
  await change("attach_to_network", { network });
  expect([await add("192.0.2.7"), await add("10.0.9.7")]).toEqual([
    "422 ip_not_owned",
    "422 network_has_no_vswitch_subnet",
  ]);
  person.ownAddress("192.0.2.7");
  person.act("networks", network, "add_subnet", { ...zone, type: "vswitch", ip_range: "10.0.9.0/24", vswitch_id: 7 });
  expect([await add("192.0.2.7"), await add("10.0.9.7"), await add("10.0.1.7")]).toEqual([
    "ok",
    "ok",
    "422 ip_not_in_vswitch_subnet",
  ]);
});

test("a target's health follows its server, and it goes with the server", async () => {
  const { change, show, server: make, clock, simulator, person, attempt } = await withBalancer();
  const id = await make("a");
  const health = () => show().targets[0].health_status[0].status;
  await change("add_target", server(id));
  expect(health()).toBe("unknown");
  await clock.advance(30_000);
  expect(health()).toBe("healthy");
  simulator.powerByHand(id, false);
  expect(health()).toBe("unhealthy");
  person.setHealth(String(id), "healthy");
  expect(health()).toBe("healthy");
  await attempt("DELETE", `/servers/${id}`);
  expect(show().targets).toEqual([]);
});

test("a selector's servers are nested in it, and count towards the limit", async () => {
  const {
    change,
    show,
    server: make,
    read,
  } = await withBalancer({ targets: [{ type: "label_selector", label_selector: { selector: "web" } }] });
  for (let n = 0; n < 25; n++) await make(`web-${n}`, { labels: { web: "" } });
  const { id, targets } = show();
  expect(targets[0].targets).toHaveLength(25);
  expect(read("servers", targets[0].targets[0].server.id).load_balancers).toEqual([id]);
  expect(await change("add_target", server(await make("other")))).toBe("403 resource_limit_exceeded");
});
