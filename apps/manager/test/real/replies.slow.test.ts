// The built command against vendors whose replies are odd, or whose lists change while they are read.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { systemClock } from "@hostwright/engine";
import {
  EquinixSimulator,
  HetznerCloudSimulator,
  HetznerRobotSimulator,
  IronicSimulator,
  OpenStackSimulator,
  serveTransport,
} from "@hostwright/testkit";
import { describe, test } from "vitest";
import { resource } from "../cloud-site.ts";
import { documents, launch, writeFiles } from "../command.ts";

const vendors = {
  hetznerCloud: {
    Simulator: HetznerCloudSimulator,
    list: /\/servers$/,
    key: "servers",
    mark: "labels",
    lock: "protection",
  },
  equinix: { Simulator: EquinixSimulator, list: /\/devices$/, key: "devices", mark: "tags", lock: "locked" },
  openstack: {
    Simulator: OpenStackSimulator,
    list: /\/servers\/detail$/,
    key: "servers",
    mark: "metadata",
    lock: "locked",
  },
  ironic: { Simulator: IronicSimulator, list: /\/nodes$/, key: "nodes", mark: "extra" },
  hetznerRobot: { Simulator: HetznerRobotSimulator, list: /\/server$/, mark: "server_name" },
};
const clouds = ["hetznerCloud", "equinix", "openstack"];

/** `onPage` gets the items of each page of servers, after the vendor has answered, and may edit them. */
async function account(type, onTestFinished, onPage) {
  const { Simulator, list, key } = vendors[type];
  const simulator = new Simulator({ clock: systemClock, instant: true });
  const served = await serveTransport(async (request) => {
    const response = simulator.handle(request);
    if (request.method !== "GET" || response.status !== 200 || !list.test(new URL(request.url).pathname)) {
      return { kind: "answered", response };
    }
    const json = JSON.parse(response.body);
    onPage(key ? json[key] : json.map(({ server }) => server), simulator);
    return { kind: "answered", response: { ...response, body: JSON.stringify(json) } };
  });
  const dir = mkdtempSync(join(tmpdir(), "hostwright-replies-"));
  onTestFinished(async () => {
    await served.close();
    rmSync(dir, { recursive: true, force: true });
  });
  writeFiles(join(dir, "secrets", "vendor"), simulator.secret(served.origin));

  function start(verb, hosts, ...more) {
    const provider = resource("HostProvider", "vendor", { type, fleet: "prod", secretRef: { name: "vendor" } });
    const host = (name) => resource("Host", name, { provider: "vendor", [type]: simulator.hostBlock(1) });
    writeFiles(dir, {
      "inventory/fleet.yaml": documents([provider, ...(clouds.includes(type) ? hosts.map(host) : [])]),
    });
    const flags = ["--secrets", join(dir, "secrets"), ...(verb === "import" ? [] : ["--state", join(dir, "state")])];
    const running = launch([verb, join(dir, "inventory"), ...flags, ...more]);
    onTestFinished(() => void running.child.kill("SIGKILL"));
    return running;
  }
  const made = () => simulator.servers().flatMap(({ mark }) => mark?.host ?? []);
  return { simulator, start, made };
}

const said = ({ stdout, stderr }) => stdout + stderr;

describe.concurrent("the built command", () => {
  test.for(Object.keys(vendors))(
    "on %s, takes no server without its labels for unmarked",
    async (type, { expect, onTestFinished }) => {
      const { key = "", mark } = vendors[type];
      const { simulator, start, made } = await account(type, onTestFinished, (items) => {
        for (const item of items) delete item[mark];
      });
      simulator.addStranger("other", 2);
      const running = start("run", ["web"], "--metrics-address", "0", "--web-address", "off");
      const field = `${key}[0].${key ? "" : "server."}${mark}`;
      await expect
        .poll(() => said(running), { timeout: 120_000 })
        .toContain(`: the reply cannot be read: ${field} is missing`);
      expect(said(running)).toMatch(/list (servers|devices|nodes): the reply/i);
      expect(made()).toEqual([]);
    },
  );

  test.for(clouds)(
    "on %s, holds only the namesake of another tool's odd server",
    async (type, { expect, onTestFinished }) => {
      const { lock } = vendors[type];
      const { simulator, start, made } = await account(type, onTestFinished, (items) => {
        for (const item of items) if ((item.name ?? item.hostname) === "db") delete item[lock];
      });
      simulator.addStranger("db", 2);
      const running = start("sync", ["web", "db"]);
      expect(await running.ended).not.toBe(0);
      expect(said(running).replace(/\s+/g, " ")).toContain(
        `the provider's record of it cannot be read: ${lock} is missing`,
      );
      expect(made()).toEqual(["web"]);
      const importing = start("import", []);
      expect(await importing.ended, said(importing)).toBe(2);
      expect(importing.stderr).toMatch(/db \(.+\): the provider's record of it cannot be read/);
    },
  );

  test.for([...clouds, "ironic"])(
    "on %s, lists while another tool deletes a server of each page",
    async (type, { expect, onTestFinished }) => {
      const { simulator, start, made } = await account(type, onTestFinished, (items, vendor) => {
        const victim = items.findLast((item) => (item.name ?? item.hostname).startsWith("other-"));
        if (victim) vendor.vanish(String(victim.id ?? victim.uuid));
      });
      for (let n = 2; n < 200; n++) simulator.addStranger(`other-${n}`, n);
      simulator.limitPages(50);
      const running = start("sync", ["web"]);
      expect(await running.ended, said(running)).toBe(0);
      expect(said(running)).not.toMatch(/cannot be listed|changed while|could not be found/);
      expect(made()).toEqual(clouds.includes(type) ? ["web"] : []);
    },
  );
});
