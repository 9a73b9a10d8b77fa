import { systemClock } from "@hostwright/engine";
import { startBalancer } from "@hostwright/lab/kubeadm/balancer";
import { HetznerCloudSimulator, serve } from "@hostwright/testkit";

/** Hetzner Cloud's simulator, whose servers are the lab's machines, and whose one load balancer carries traffic. */
export async function openCloud(lab, say) {
  // The fixed ids keep the servers' addresses away from the gateway's.
  const simulator = new HetznerCloudSimulator({ clock: systemClock, instant: true, random: () => 0.5 });
  /** Every server that there has been, by id. */
  const servers = new Map();
  /** What went wrong in the background. */
  const failures = [];
  let balancer;
  let targets = [];
  let deedsSeen = 0;

  /** One machine's changes of power follow each other. */
  function inTurn(server, work) {
    server.turn = server.turn.then(work).catch((error) => failures.push(error));
  }

  function add({ id, name, userData }) {
    const { public_net, private_net } = simulator.show(id);
    const machine = lab.addMachine({ name, address: public_net.ipv4.ip, privateAddress: private_net[0]?.ip });
    const server = { id, name, userData, machine, createdAt: Date.now(), on: true, turn: Promise.resolve() };
    servers.set(id, server);
    say(`${name} is made`);
    inTurn(server, async () => {
      await machine.powerOn();
      machine.run("run-user-data", userData).then(
        () => {
          server.installedAt = Date.now();
          say(`${name} has run its user data`);
        },
        (error) => failures.push(error),
      );
    });
  }

  function power(server, on) {
    server.on = on;
    inTurn(server, () => (on ? !server.broken && server.machine.powerOn() : server.machine.powerOff()));
  }

  function followDeeds() {
    for (const { kind, serverId } of simulator.deeds.slice(deedsSeen)) {
      if (kind === "install") failures.push(new Error("the lab cannot rebuild a server"));
      if (kind === "reset") for (const on of [false, true]) power(servers.get(serverId), on);
    }
    deedsSeen = simulator.deeds.length;
  }

  function followServers() {
    const present = new Map(simulator.servers().map((server) => [server.id, server]));
    for (const server of present.values()) if (server.powered && !servers.has(server.id)) add(server);
    for (const server of servers.values()) {
      const on = present.get(server.id)?.powered ?? false;
      if (on !== server.on) power(server, on);
      if (present.has(server.id) || server.deletedAt) continue;
      server.deletedAt = Date.now();
      say(`${server.name} is deleted`);
    }
  }

  function followBalancer() {
    const [shown] = simulator.console.list("load_balancers");
    const [service] = shown?.services ?? [];
    const address = shown?.public_net.ipv4.ip;
    if (!service || !address) return;
    const listed = shown.targets.flatMap((target) => target.targets ?? target).map(({ server }) => server);
    targets = listed.map(({ ip }) => ip);
    const options = { address, port: service.listen_port, check: service.health_check, targets: () => targets };
    balancer ??= { starting: lab.addAddress(address).then(async () => (balancer = await startBalancer(options))) };
    for (const server of servers.values()) {
      const target = listed.find(({ id }) => String(id) === server.id);
      server.isTarget = target !== undefined;
      server.isServed = Boolean(target && balancer.isHealthy?.(target.ip));
      simulator.console.setHealth(server.id, server.isServed ? "healthy" : "unhealthy");
    }
  }

  function follow() {
    followDeeds();
    followServers();
    followBalancer();
  }

  const served = await serve({
    handle(request) {
      const response = simulator.handle(request);
      if (request.method !== "GET") follow();
      return response;
    },
  });
  const timer = setInterval(follow, 200);
  return {
    simulator,
    failures,
    secret: simulator.secret(served.origin),
    all: () => [...servers.values()],
    running: () => [...servers.values()].filter(({ deletedAt }) => !deletedAt),
    /** The machine dies for good, while the provider goes on saying that it runs. */
    kill(server) {
      server.broken = true;
      inTurn(server, () => server.machine.powerOff());
    },
    async close() {
      clearInterval(timer);
      balancer?.close?.();
      await served.close();
      await Promise.all([...servers.values()].map(({ turn }) => turn));
    },
  };
}
