import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually } from "@hostwright/lab/process";
import { vendors } from "@hostwright/simulation";
import { FaultInjector, serveTransport, transportTo } from "@hostwright/testkit";
import { resource } from "../cloud-site.ts";
import { documents, launch, writeFiles } from "../command.ts";

/** For NODE_OPTIONS. */
export const withMishaps = `--import=${new URL("mishaps.mjs", import.meta.url)}`;

/** Keeps no connection open, so that each request has to wait for one. */
export function withoutKeepAlive(simulator) {
  return {
    handle(request) {
      const response = simulator.handle(request);
      return { ...response, headers: { ...response.headers, connection: "close" } };
    },
  };
}

/** A simulated vendor on loopback, and a folder from which the built command manages it. It suits concurrent tests. */
export async function runningSite({ onTestFinished, onTestFailed }, type = "equinix", provider = {}) {
  const dir = mkdtempSync(join(tmpdir(), "hostwright-running-"));
  const { simulator } = vendors[type]({ clock: Date, instant: true });
  const network = new FaultInjector(transportTo(withoutKeepAlive(simulator)));
  const served = await serveTransport(network.send);
  onTestFinished(async () => {
    await served.close();
    rmSync(dir, { recursive: true, force: true });
  });
  const [inventory, secrets, clockFile] = ["inventory", "secrets", "clock"].map((name) => join(dir, name));
  const flags = ["--state", join(dir, "state"), "--secrets", secrets];
  const account = resource("HostProvider", "cloud", { type, fleet: "prod", secretRef: { name: "cloud" }, ...provider });
  const reachAt = (origin) => writeFiles(join(secrets, "cloud"), simulator.secret(origin));
  reachAt(served.origin);

  function start(args, env = {}) {
    const manager = launch([...args, ...flags], { env: { NODE_OPTIONS: withMishaps, CLOCK_FILE: clockFile, ...env } });
    onTestFailed(() => console.error(`${manager.stdout.slice(-4000)}${manager.stderr}`));
    onTestFinished(async () => {
      manager.child.kill("SIGKILL");
      await manager.ended;
    });
    const log = () =>
      manager.stdout
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    return Object.assign(manager, {
      log,
      says: (reason, name?) =>
        eventually(`${name ?? "the manager"} to say ${reason}`, () =>
          log().find((line) => line.reason === reason && (!name || line.name === name)),
        ),
      /** Takes `stepMs` and `suspendMs`, each as a total since the start. */
      async moveClock(moved) {
        const before = manager.stderr;
        writeFileSync(clockFile, JSON.stringify(moved));
        manager.child.kill("SIGUSR2");
        await eventually("the clock to move", () => manager.stderr !== before);
      },
    });
  }

  const quiet = ["--metrics-address", "0", "--web-address", "off", "--interval", "200ms"];
  return {
    ...{ dir, inventory, secrets, simulator, network, served, reachAt, start },
    run: (env?, ...args) => start(["run", inventory, ...quiet, ...args], env),
    write: (...resources) => writeFiles(inventory, { "fleet.yaml": documents([account, ...resources]) }),
    host: (name, spec = {}, n = 1) =>
      resource("Host", name, { provider: "cloud", [type]: simulator.hostBlock(n), ...spec }),
    names: () =>
      simulator
        .servers()
        .map(({ name }) => name)
        .sort(),
  };
}
