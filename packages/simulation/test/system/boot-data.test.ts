import { gunzipSync, gzipSync } from "node:zlib";
import { hour, minute, secretFrom } from "@hostwright/core";
import { fail, fault, ok } from "@hostwright/errors";
import { describe, expect, test } from "vitest";
import { World } from "../../src/world.ts";
import { asNode, converge, destructions, fleet, running, types, usable } from "./support.ts";

const text = "#cloud-config\r\npackages: [grüße]\n";
// Another level than the default, so that packing it anew would show.
const packed = gzipSync(text, { level: 1 });
const fromSecret = { userData: { secretRef: { name: "boot" } } };

/** One Host whose user data is these bytes of a secret. */
async function bootedFrom(type, bytes, spec = {}) {
  const world = new World({ instant: true });
  const account = world.addAccount(type);
  if (spec.node) world.addCluster();
  world.secrets.set("boot", secretFrom([["value", bytes]]));
  world.writeHost(account, "web", { ...usable(account), ...fromSecret, ...spec });
  await world.commit();
  await world.until(
    () => running(account).some(({ userData }) => userData) || world.condition("Host", "web", "Stalled") !== undefined,
  );
  const create = world.network.requests.find(({ method, url }) => method === "POST" && url.endsWith("/servers"));
  return { world, account, sent: create && JSON.parse(create.body) };
}

describe("gzipped user data", () => {
  test.each([{}, { userData: { gzipBase64: packed.toString("base64") } }])(
    "reaches Nova byte for byte (%#)",
    async (spec) => {
      const { sent } = await bootedFrom("openstack", packed, spec);
      expect(Buffer.from(sent.server.user_data, "base64")).toEqual(packed);
    },
  );

  test.each(types.filter((type) => type !== "openstack"))("is unpacked for %s, which takes text", async (type) => {
    expect(running((await bootedFrom(type, packed)).account)).toMatchObject([{ userData: text }]);
  });

  test("that is too long unpacked goes to Hetzner Cloud in base64, and to Nova as it is", async () => {
    const long = gzipSync(text + "# filler\n".repeat(10_000));
    expect((await bootedFrom("hetznerCloud", long)).sent.user_data).toBe(long.toString("base64"));
    expect((await bootedFrom("openstack", long)).sent.server.user_data).toBe(long.toString("base64"));
  });

  test("has its placeholders filled in, and takes the ready-made join", async () => {
    const unpacked = async (...args) =>
      gunzipSync(Buffer.from((await bootedFrom("openstack", ...args)).sent.server.user_data, "base64")).toString();
    expect(await unpacked(gzipSync("#!/bin/sh\necho @@hostwright.name@@\n"))).toBe("#!/bin/sh\necho web\n");
    const joining = await unpacked(packed, { node: { cluster: "main", join: "kubeadm" } });
    expect(joining).toContain(Buffer.from(text).toString("base64"));
    expect(joining).toContain("zz-kubeadm-join");
  });

  test.each([
    ["is gzip that is cut off", packed.subarray(0, -4)],
    ["over 8 MiB unpacked", gzipSync(Buffer.alloc(9 * 2 ** 20))],
    ["is neither UTF-8 text nor gzip", Buffer.from(text, "latin1")],
  ])("makes no server if it %s", async (words, bytes) => {
    const { world, sent } = await bootedFrom("openstack", bytes);
    expect([sent, world.condition("Host", "web").message]).toEqual([undefined, expect.stringContaining(words)]);
  });

  test("is not drift when the same text is packed anew, or written inline", async () => {
    const host = { updatePolicy: "Replace", userData: { gzipBase64: packed.toString("base64") } };
    const { world, account } = await fleet("openstack", 1, { instant: true, host });
    for (const userData of [{ gzipBase64: gzipSync(text).toString("base64") }, { inline: text }]) {
      world.edit("Host", "web-1", { userData });
      await converge(world);
    }
    expect([destructions(account), world.condition("Host", "web-1", "Drifted")]).toEqual([[], undefined]);
  });
});

describe("a secret placeholder", () => {
  const asking = (placeholder) => ({ userData: { inline: `#!/bin/sh\nlogin @@hostwright.secret.${placeholder}@@\n` } });

  test("waits for its secret, puts in one value, shows it nowhere, and a new value is only drift", async () => {
    const world = new World({ instant: true });
    const account = world.addAccount("hetznerCloud");
    world.writeHost(account, "web", { updatePolicy: "Replace", ...asking("app.prod.user-data.key|shell") });
    await world.sync();
    expect(world.condition("Host", "web")).toMatchObject({ reason: "BootDataUnavailable" });
    world.secrets.set("app.prod", { "user-data.key": "it's @@hostwright.name@@ hunter2\r\n" });
    await converge(world);
    expect(running(account)[0].userData).toBe("#!/bin/sh\nlogin 'it'\\''s @@hostwright.name@@ hunter2'\n");

    world.secrets.set("app.prod", { "user-data.key": "hunter3" });
    await world.pass(hour);
    expect(world.condition("Host", "web", "Drifted")).toMatchObject({ reason: "SourceChanged" });
    expect(destructions(account)).toEqual([]);
    expect(JSON.stringify([world.store.snapshot(), world.reports])).not.toContain("hunter");
  });

  test("reads no credential, whether the inventory or a secret asks for it", async () => {
    const spec = asking("hetznercloud.token");
    for (const given of [spec, {}]) {
      const { world, sent } = await bootedFrom("hetznerCloud", Buffer.from(spec.userData.inline), given);
      expect([sent, world.condition("Host", "web").message]).toEqual([
        undefined,
        expect.stringContaining("no other key"),
      ]);
    }
  });
});

test("a server is kept while its successor could not be told where to join", async () => {
  const host = { ...asNode, updatePolicy: "Replace" };
  const { world, account } = await fleet("hetznerCloud", 1, { instant: true, cluster: {}, host });
  world.cluster.checkJoin = async () => fail(fault("InvalidSpec", "read", "set the HostCluster's endpoint.address"));
  world.writeHost(account, "web-1", host, { image: "second" });
  await world.commit();
  await world.pass(10 * minute);
  expect(world.condition("Host", "web-1").message).toContain("endpoint.address");
  expect([destructions(account), world.cluster.nodes()[0].cordonedByUs]).toEqual([[], false]);
  world.cluster.checkJoin = async () => ok(undefined);
  await world.pass(hour);
  expect(destructions(account)).toHaveLength(1);
});

test("hosts that share a rack's BMC secret each follow their own address in it, and no other", async () => {
  const world = new World({ instant: true });
  const account = world.addAccount("ironic");
  const write = (name, addressOf) =>
    world.writeHost(account, name, {
      ...usable(account),
      ironic: { driver: "ipmi", bmcSecretRef: { name: "rack", addressOf } },
    });
  const rack = { username: "root", password: "one", "address.a": "192.0.2.1", "address.b": "192.0.2.2" };
  world.secrets.set("rack", rack);
  for (const name of ["a", "b"]) write(name, name);
  /** The BMC addresses that Ironic is sent until all is at rest. */
  async function sent() {
    world.network.requests.length = 0;
    await converge(world, 12 * hour);
    await world.pass(10 * minute);
    return [...new Set(world.network.requests.flatMap(({ body }) => body?.match(/192\.0\.2\.\d/g) ?? []))].sort();
  }
  expect(await sent()).toEqual(["192.0.2.1", "192.0.2.2"]);
  account.simulator.deeds.length = 0;
  world.secrets.set("rack", { ...rack, "address.c": "192.0.2.3" });
  expect(await sent()).toEqual([]);
  write("b", "c");
  expect(await sent()).toEqual(["192.0.2.3"]);
  world.secrets.set("rack", { ...rack, password: "two", "address.c": "192.0.2.3" });
  expect(await sent()).toEqual(["192.0.2.1", "192.0.2.3"]);
  expect(destructions(account)).toEqual([]);
});
