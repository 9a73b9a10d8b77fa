import type { Transport } from "@hostwright/core";
import { IronicSimulator, Rig, simulatedOrigin, transportTo, VirtualClock } from "@hostwright/testkit";
import { expect, test } from "vitest";
import { ironic } from "./index.ts";

const secrets = { bmc: { address: "127.0.0.1", username: "admin", password: "bmc-password" } };

test("a host costs five writes to provision and two to remove, and no read of its own", async () => {
  const clock = new VirtualClock();
  const simulator = new IronicSimulator({ clock, instant: true });
  const rig = await Rig.simulate(ironic(), simulator, { clock, secrets });
  await rig.provision(rig.host("first", simulator.hostBlock(1)));
  const host = rig.host("web", { ...simulator.hostBlock(2), driver: "ipmi", bmcSecretRef: { name: "bmc" } });
  const newToken = rig.newToken.bind(rig);
  newToken(host);
  // The engine enrols and installs under one token.
  rig.newToken = () => {};
  const before = rig.faults.requests.length;
  const sent = () =>
    rig.faults.requests
      .slice(before)
      .map(({ method, url }) => `${method} ${new URL(url).pathname.replace(/[-0-9a-f]{36}/, "ID")}`)
      // The rig's own listings, and its reads before destructive steps.
      .filter((line) => !/^GET \/v1\/nodes(\/ID)?$/.test(line));
  const verb = "PUT /v1/nodes/ID/states/provision";

  await rig.provision(host);
  expect(sent()).toEqual(["POST /v1/nodes", "POST /v1/ports", verb, verb, verb]);
  await rig.destroy(host);
  expect(sent().slice(5)).toEqual([verb, "DELETE /v1/nodes/ID"]);
});

test.each([
  ["1.115", "1.95"],
  ["1.72", "1.72"],
  ["1.9", undefined],
])("an Ironic that speaks up to %s is spoken to in %s", async (newest, expected) => {
  const clock = new VirtualClock();
  const simulator = new IronicSimulator({ clock });
  let spoken: string | undefined;
  const transport: Transport = (request) => {
    spoken = request.headers["x-openstack-ironic-api-version"];
    const response = simulator.handle(request);
    const headers = { ...response.headers, "x-openstack-ironic-api-maximum-version": newest };
    return transportTo({ handle: () => ({ ...response, headers }) })(request);
  };
  const rig = await Rig.connect(ironic(), { secret: simulator.secret(`${simulatedOrigin}/v1/`), clock, transport });
  expect([(await rig.session.list()).ok, spoken]).toEqual([expected !== undefined, expected]);
});

test("a rescued node, and one whose service failed, are set aside until a person brings them back", async () => {
  const clock = new VirtualClock();
  const simulator = new IronicSimulator({ clock, instant: true });
  const rig = await Rig.simulate(ironic(), simulator, { clock });
  const host = rig.host("web", simulator.hostBlock(1));
  const { id } = await rig.provision(host);
  const seen = [];
  for (const act of [() => simulator.putAside(id, true), () => simulator.failService(id)]) {
    act();
    seen.push((await rig.find(host)).setAside);
    simulator.putAside(id, false);
    seen.push((await rig.find(host)).setAside);
  }
  expect(seen).toEqual(['the node is in "rescue"', undefined, 'the node is in "service failed"', undefined]);
});
