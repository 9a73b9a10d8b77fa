import { startIronic } from "@hostwright/lab/ironic";
import { faultProxy } from "@hostwright/testkit";
import { Namespace, startCluster } from "./cluster.ts";
import { hostOf, providerOf } from "./fleet.ts";
import { Floor, image, macOf } from "./ironic-floor.ts";
import { count, type Row, round } from "./row.ts";

const writeVerbs = ["create", "update", "patch", "delete"];

function againstFloor(measure: string, ours: number, floor: number): Row {
  return {
    measure,
    value: ours / floor,
    unit: "× floor",
    limit: 1.15,
    detail: `${round(ours)} s against ${round(floor)} s`,
  };
}

/** Real Ironic and a real API server. The floor and the manager take turns at an empty Ironic, behind a counting proxy. */
export async function* ironicRows(sizes: readonly number[] = [1, 50, 200]): AsyncIterable<Row> {
  const [ironic, cluster] = await Promise.all([startIronic(), startCluster(true)]);
  const proxy = await faultProxy(ironic.url);
  const floor = new Floor(proxy.origin);
  try {
    // Ironic loads its code on first use.
    await floor.provision(2).then(() => floor.destroy());
    for (const size of sizes) {
      const earlier = { up: await floor.provision(size), down: await floor.destroy() };
      const provider = providerOf(`metal-${size}`, "ironic", { maxDestroy: size });
      const hosts = count(size).map((number) =>
        hostOf(provider, number, { driver: "fake-hardware", bootMac: macOf(size * 100 + number), image }),
      );
      const namespace = new Namespace(cluster, `ironic-${size}`);
      const manager = await namespace.startManager(provider, { endpoint: proxy.origin });
      const writes = (): number =>
        cluster.kube
          .auditLog()
          .filter(
            ({ user, verb, objectRef }) =>
              user.username === namespace.user && writeVerbs.includes(verb) && objectRef?.resource !== "leases",
          ).length;
      const before = { requests: proxy.faults.count(), writes: writes() };
      const up = await namespace.provision(hosts);
      const [requests, written] = [proxy.faults.count() - before.requests, writes() - before.writes];
      const down = await namespace.destroy(hosts);
      const deleting = proxy.faults.count() - before.requests - requests;
      namespace.close();
      await manager.stop();
      // The machine's speed wanders, so the floor is taken before and after.
      const floorSeconds = {
        up: (earlier.up + (await floor.provision(size))) / 2,
        down: (earlier.down + (await floor.destroy())) / 2,
      };

      if (size === 1)
        yield {
          measure: "Ironic, 1 host: provision",
          value: up,
          unit: "s",
          limit: 2,
          detail: `floor ${round(floorSeconds.up)} s`,
        };
      else {
        yield againstFloor(`Ironic, ${size} hosts: provision`, up, floorSeconds.up);
        yield againstFloor(`Ironic, ${size} hosts: delete`, down, floorSeconds.down);
        yield {
          measure: `Ironic, ${size} hosts: requests a host to delete`,
          value: deleting / size,
          unit: "",
          limit: 3.5,
        };
        yield { measure: `Ironic, ${size} hosts: requests a host`, value: requests / size, unit: "", limit: 7.4 };
        yield { measure: `Ironic, ${size} hosts: Kubernetes writes a host`, value: written / size, unit: "", limit: 8 };
        yield { measure: `Ironic, ${size} hosts: peak memory`, value: manager.peakMegabytes, unit: "MB", limit: 90 };
      }
    }
  } finally {
    await Promise.all([proxy.close(), ironic.stop(), cluster.stop()]);
  }
}
