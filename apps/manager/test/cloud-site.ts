import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { apiVersion } from "@hostwright/core";
import { systemClock } from "@hostwright/engine";
import { FaultInjector, HetznerCloudSimulator, serveTransport, transportTo } from "@hostwright/testkit";
import { onTestFinished } from "vitest";
import { documents, hostwright, writeFiles } from "./command.ts";

export const resource = (kind, name, spec, labels?) => ({ apiVersion, kind, metadata: { name, labels }, spec });

/** A simulated cloud on loopback, with an inventory folder, secrets and a place for state. */
export async function cloudSite({ provider = {}, storeFlags = undefined, env = {} } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "hostwright-site-"));
  const simulator = new HetznerCloudSimulator({ clock: systemClock, instant: true });
  const network = new FaultInjector(transportTo(simulator));
  const served = await serveTransport(network.send);
  onTestFinished(async () => {
    await served.close();
    rmSync(dir, { recursive: true, force: true });
  });
  const [inventory, state, secrets] = ["inventory", "state", "secrets"].map((name) => join(dir, name));
  const writeSecret = (account?) => writeFiles(join(secrets, "cloud"), simulator.secret(served.origin, account));
  writeSecret();
  const flags = [...(storeFlags ?? ["--state", state]), "--secrets", secrets];
  const block = (image?) => ({ provider: "cloud", hetznerCloud: simulator.hostBlock(1, image) });
  const cloud = resource("HostProvider", "cloud", {
    type: "hetznerCloud",
    fleet: "prod",
    secretRef: { name: "cloud" },
    ...provider,
  });
  const run = (...args) => hostwright([...args, ...flags], { env });
  const write = (...resources) => writeFiles(inventory, { "fleet.yaml": documents([cloud, ...resources]) });
  return {
    ...{ dir, inventory, state, flags, simulator, network, run, write, writeSecret },
    host: (name, spec = {}, { image = "first", labels = undefined } = {}) =>
      resource("Host", name, { ...block(image), ...spec }, labels),
    pool: (name, spec, template = {}) =>
      resource("HostPool", name, { ...spec, template: { spec: { ...block(), ...template } } }),
    sync(...resources) {
      write(...resources);
      return run("sync", inventory);
    },
    items: async (...args) => JSON.parse((await run("status", "-o", "json", ...args)).stdout).items,
    names: () =>
      simulator
        .servers()
        .map(({ name }) => name)
        .sort(),
  };
}
