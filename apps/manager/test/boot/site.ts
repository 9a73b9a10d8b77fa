import { cpSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { apiVersion } from "@hostwright/core";
import { gateway, startRack } from "@hostwright/lab/boot/rack";
import { onTestFailed, onTestFinished } from "vitest";
import { documents, launch, root, writeFiles } from "../command.ts";

const resource = (kind, name, spec) => ({ apiVersion, kind, metadata: { name }, spec });

function networkData({ mac, address }) {
  const routes = [{ network: "0.0.0.0", netmask: "0.0.0.0", gateway }];
  return JSON.stringify({
    links: [{ id: "eth0", type: "phy", ethernet_mac_address: mac }],
    networks: [{ id: "rack", link: "eth0", type: "ipv4", ip_address: address, netmask: "255.255.255.0", routes }],
  });
}

/** A rack of its own for one test, with one Host for its first machine. Both disks of each machine hold data. */
export async function openSite() {
  const rack = await startRack();
  const logs = join(root, ".cache", "boot-logs");
  onTestFinished(() => {
    mkdirSync(logs, { recursive: true });
    for (const name of readdirSync(rack.dir).filter((file) => file.endsWith(".log"))) {
      cpSync(join(rack.dir, name), join(logs, name));
    }
    return rack.stop();
  });
  onTestFailed(() => console.error(`Ironic's log and the machines' consoles are in ${logs}.`));
  const secrets = join(rack.dir, "secrets");
  const state = ["--state", join(rack.dir, "state")];
  const setSecret = (name, keys) => writeFiles(join(secrets, name), keys);

  function addMachine() {
    const added = rack.addMachine();
    for (const disk of [added.machine.hdd, added.machine.ssd]) disk.fill(`the data of ${disk.model.serial}`);
    return added;
  }

  const { machine, bmc, secret } = addMachine();
  setSecret("rack", { endpoint: rack.url });
  setSecret("bmc", secret);
  const host = resource("Host", "db", {
    provider: "rack",
    overwriteUntil: new Date(Date.now() + 2 * 86_400_000).toISOString().slice(0, 10),
    networkData: { inline: networkData(machine) },
    ironic: {
      driver: "redfish",
      bootMac: machine.mac,
      bmcSecretRef: { name: "bmc" },
      image: rack.images.qcow2,
      // The agent stays up from one step to the next, which saves most of its boots.
      driverInfo: { fast_track: true },
    },
  });
  const inventory = [
    resource("HostProvider", "rack", { type: "ironic", fleet: "lab", secretRef: { name: "rack" } }),
    host,
  ];

  async function command(...args) {
    const running = launch([...args, ...state]);
    const status = await running.ended;
    writeFiles(rack.dir, { "hostwright.log": running.stdout + running.stderr });
    return { status, output: running.stdout + running.stderr };
  }

  function onInventory(name, ...args) {
    writeFiles(rack.dir, { "fleet.yaml": documents(inventory) });
    return command(name, join(rack.dir, "fleet.yaml"), "--secrets", secrets, ...args);
  }

  const sync = (timeout = "20m") => onInventory("sync", "--timeout", timeout);

  return {
    rack,
    machine,
    bmc,
    secret,
    spec: host.spec,
    addMachine,
    setSecret,
    add: (kind, name, spec) => inventory.push(resource(kind, name, spec)),
    command,
    sync,
    plan: () => onInventory("plan"),
    async converge() {
      const { status, output } = await sync();
      if (status !== 0) throw new Error(`sync ended with ${status}:\n${output}`);
    },
  };
}
