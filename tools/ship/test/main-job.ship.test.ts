import { join } from "node:path";
import { apiVersion } from "@hostwright/core";
import { ironicAvailable, startIronic } from "@hostwright/lab/ironic";
import { kubeAvailable, startKube } from "@hostwright/lab/kube";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { documents, writeFiles } from "../../../apps/manager/test/command.ts";
import { writeSecret } from "./accounts.ts";
import { installFromGit } from "./install.ts";
import { commitAll, scratch } from "./scratch.ts";

const folder = scratch();
const { hostwright } = installFromGit(folder);
let ironic;
let kube;

const resource = (kind, name, spec, labels?) => ({ apiVersion, kind, metadata: { name, labels }, spec });
const imageOf = (name) => ({ url: `http://127.0.0.1:1/${name}.qcow2`, checksum: "5a".repeat(32) });

/** A provider, two named hosts, and a pool of two on three machines. Ironic knows each as `FLEET-NAME`. */
function inventoryOf(fleet, rack) {
  let machines = 0;
  function machine(name, spec, block, labels?) {
    const ironic = { driver: "fake-hardware", bootMac: `52:54:00:00:0${rack}:0${++machines}`, ...block };
    return resource(
      "Host",
      `${fleet}-${name}`,
      { provider: "rack", deletionPolicy: "Delete", ...spec, ironic },
      labels,
    );
  }
  const spare = (name) => machine(name, { state: "Available" }, {}, { role: "worker" });
  return {
    rack: resource("HostProvider", "rack", {
      type: "ironic",
      fleet,
      secretRef: { name: "rack" },
      listingInterval: "1s",
    }),
    db: machine("db", {}, { image: imageOf("db") }),
    archive: machine("archive", { deletionPolicy: "Retain" }, { image: imageOf("archive") }),
    ...Object.fromEntries(["w1", "w2", "w3"].map((name) => [name, spare(name)])),
    workers: resource("HostPool", "workers", {
      replicas: 2,
      deletionPolicy: "Delete",
      hostSelector: { matchLabels: { role: "worker" } },
      template: { spec: { provider: "rack", ironic: { image: imageOf("v1") } } },
    }),
  };
}

const stores = {
  embedded(dir) {
    writeSecret(join(dir, "secrets"), "rack", ironic.secret);
    return { flags: ["--secrets=secrets"] };
  },
  async kubernetes(dir) {
    await kube.kubectl(["apply", "--server-side", "-f", "-"], await hostwright(["crds"], dir));
    await kube.kubectl(["wait", "crds", "--all", "--for=condition=Established"]);
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "fleet" } };
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "rack" }, stringData: ironic.secret };
    await kube.kubectl(["create", "-n=fleet", "-f", "-"], documents([namespace, secret]));
    return { flags: ["--kubernetes", "--namespace=fleet"], moreEnv: { KUBECONFIG: kube.kubeconfig } };
  },
};

/** What Ironic itself says of one fleet's machines. */
function witness(fleet) {
  const nameIn = (keys) => keys.find((key) => key.startsWith(`${fleet}-`))?.slice(fleet.length + 1);
  let told = 0;
  return {
    /** By machine, the image that it runs or else its state. */
    async machines() {
      const { nodes } = await ironic.request("GET /v1/nodes?fields=name,provision_state,instance_info");
      const stateOf = ({ provision_state: state, instance_info: info }) =>
        state === "active" ? /(\w+)\.qcow2/.exec(info.image_source)[1] : state;
      return Object.fromEntries(
        nodes.filter(({ name }) => nameIn([name])).map((node) => [nameIn([node.name]), stateOf(node)]),
      );
    },
    /** What has been done to disks since this was last asked, in order. */
    diskWork() {
      const all = ironic.steps().filter(({ step, keys }) => nameIn(keys) && ["clean", "deploy"].includes(step));
      const fresh = all.slice(told).map(({ step, keys }) => `${step} ${nameIn(keys)}`);
      told = all.length;
      return fresh;
    },
  };
}

describe.skipIf(!ironicAvailable() || !kubeAvailable())("the installed command, on real Ironic", () => {
  beforeAll(async () => {
    [ironic, kube] = await Promise.all([startIronic({ auth: "http_basic" }), startKube({ controllers: [] })]);
  });
  afterAll(() => Promise.all([ironic?.stop(), kube?.stop()]));

  test.concurrent.each([
    ["embedded", 1],
    ["kubernetes", 2],
  ])("takes a Git inventory through install, roll, wipe and removal (%s store)", async (fleet, rack) => {
    const [dir, repository] = [folder(fleet), folder(`${fleet}.git`)];
    const { flags, moreEnv } = await stores[fleet](dir);
    const command = (args, status = 0) => hostwright([...args, ...flags], dir, { status, moreEnv });
    const sync = (status = 0) => command(["sync", `file://${repository}`, "--timeout=3m"], status);
    const approve = () => command(["approve", "--yes", "--wait=0s"]);
    const inventory = inventoryOf(fleet, rack);
    const commit = () => {
      writeFiles(repository, { "fleet.yaml": documents(Object.values(inventory)) });
      return commitAll(repository);
    };
    const { machines, diskWork } = witness(fleet);
    const workers = async () =>
      Object.entries(await machines())
        .flatMap(([name, state]) => (name[0] === "w" ? [state] : []))
        .sort();

    // Install. The machines are unknown, so a person has to agree first.
    await commit();
    expect(await sync(2)).toContain("UnknownMachine");
    expect(diskWork()).toEqual([]);
    expect(await approve()).toContain("Approved 5 holds");
    await sync();
    expect(await machines()).toMatchObject({ db: "db", archive: "archive" });
    expect([await workers(), diskWork().length]).toEqual([["available", "v1", "v1"], 5 + 4]);

    // Roll. Each new member is installed before an old one is wiped.
    inventory.workers.spec.template.spec.ironic.image = imageOf("v2");
    await commit();
    await command(["plan", `file://${repository}`, "--detailed-exitcode"], 2);
    expect(diskWork()).toEqual([]);
    await sync();
    expect(await workers()).toEqual(["available", "v2", "v2"]);
    expect(diskWork().join()).toMatch(/^deploy w\d,clean (w\d),deploy \1,clean w\d$/);

    // Wipe.
    inventory.db.spec.state = "Available";
    await commit();
    await sync();
    expect([(await machines()).db, diskWork()]).toEqual(["available", ["clean db"]]);

    // Removal. The roll and the wipe have used up the hour's allowance of three.
    for (const name of Object.keys(inventory)) if (name !== "rack") delete inventory[name];
    await commit();
    expect(await sync(2)).toContain("MassChange");
    expect([(await workers()).filter((state) => state === "v2").length, diskWork()]).toEqual([2, []]);
    await approve();
    await sync();
    expect(diskWork().join()).toMatch(/^clean w\d,clean w\d$/);
    expect(await machines()).toEqual({ archive: "archive" });
    const [provider] = JSON.parse(await command(["status", "--kind=providers", "-o", "json"])).items;
    expect(provider.status.orphans).toMatchObject([{ host: `${fleet}-archive` }]);
    expect(JSON.parse(await command(["status", "--kind=hosts", "-o", "json"])).items).toEqual([]);
  });
});
