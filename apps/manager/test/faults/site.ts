import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { systemClock } from "@hostwright/engine";
import { eventually, Sandbox } from "@hostwright/lab/process";
import { FaultInjector, OpenStackSimulator, serveTransport, transportTo } from "@hostwright/testkit";
import { resource } from "../cloud-site.ts";
import { documents, launch, writeFiles } from "../command.ts";

/** A simulated OpenStack and the built command, for tests that run side by side. */
export async function site({ onTestFinished }) {
  const sandbox = new Sandbox("faults");
  const simulator = new OpenStackSimulator({ clock: systemClock, instant: true });
  const network = new FaultInjector(transportTo(simulator));
  const served = await serveTransport(network.send);
  const [launched, servers] = [[], []];
  onTestFinished(async () => {
    for (const { child } of launched) child.kill("SIGKILL");
    for (const server of servers) server.close().closeAllConnections();
    await Promise.all([served.close(), ...launched.map(({ ended }) => ended)]);
    await sandbox.stop();
  });
  const { dir } = sandbox;
  const [inventory, state, secrets] = ["inventory", "state", "secrets"].map((name) => join(dir, name));
  writeFiles(join(secrets, "cloud"), simulator.secret(served.origin));
  const provider = resource("HostProvider", "cloud", {
    type: "openstack",
    fleet: "prod",
    secretRef: { name: "cloud" },
  });

  function start(args, options?) {
    const running = launch([...args, "--state", state, "--secrets", secrets], options);
    launched.push(running);
    return running;
  }

  return {
    ...{ dir, inventory, state, secrets, simulator, network, start },
    host: (name, spec = {}) =>
      resource("Host", name, { provider: "cloud", openstack: simulator.hostBlock(1), ...spec }),
    write: (...resources) => writeFiles(inventory, { "fleet.yaml": documents([provider, ...resources]) }),
    names: () => simulator.servers().map(({ name }) => name),
    async command(...args) {
      const running = start(args);
      return { status: await running.ended, stdout: running.stdout, stderr: running.stderr };
    },
    manager(source, flags = [], options = undefined) {
      const ports = ["--metrics-address", "0", "--web-address", "0"];
      const running = start(["run", source, "--interval", "1s", ...ports, ...flags], options);
      const says = (part) =>
        eventually(part, () => running.stdout.includes(part)).catch(() => {
          throw new Error(`the manager never said ${part}:\n${running.stdout}${running.stderr}`);
        });
      const log = () => running.stdout.split("\n").slice(0, -1).map(JSON.parse);
      return Object.assign(running, { says, log });
    },
    async listen(handler) {
      const server = createServer(handler).listen(0, "127.0.0.1");
      servers.push(server);
      await once(server, "listening");
      return `http://127.0.0.1:${server.address().port}`;
    },
  };
}
