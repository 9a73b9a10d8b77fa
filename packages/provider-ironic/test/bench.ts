import { IronicSimulator, Rig, VirtualClock } from "@hostwright/testkit";
import { ironic } from "../src/index.ts";

export const mac = "52:54:00:00:00:01";
export const hdd = { name: "/dev/sda", wwn: "0x500a", serial: "A", size: 8 * 2 ** 30, rotational: true };
export const ssd = { name: "/dev/sdb", wwn: "0x500b", serial: "B", size: 5 * 2 ** 30, rotational: false };

/** A Redfish machine with data on two disks, before a simulated Ironic of its own. */
export async function bench(block = {}, drives = [hdd, ssd]) {
  const clock = new VirtualClock();
  const simulator = new IronicSimulator({ clock });
  const secrets = { bmc: { address: "bmc-1.example", username: "admin", password: "bmc-password" } };
  const rig = await Rig.simulate(ironic(), simulator, { clock, secrets });
  const host = rig.host("db", {
    ...simulator.hostBlock(1),
    driver: "redfish",
    bmcSecretRef: { name: "bmc" },
    ...block,
  });
  simulator.setDrives(mac, drives);

  function byHand(method, path, json) {
    const { username, password } = simulator.secret("");
    const headers = { authorization: `Basic ${btoa(`${username}:${password}`)}` };
    const url = `http://127.0.0.1:0/v1${path}`;
    return JSON.parse(simulator.handle({ method, url, headers, body: JSON.stringify(json) }).body || "{}");
  }

  return {
    simulator,
    rig,
    host,
    secrets,
    byHand,
    node: () => byHand("GET", `/nodes/${host.serverId}`),
    set: (field, value) => byHand("PATCH", `/nodes/${host.serverId}`, [{ op: "add", path: `/${field}`, value }]),
    change: (fields) => (host.block = { ...host.block, ...fields }),
    /** The serials of the disks that still hold their data. */
    intact: (of = mac) => simulator.drivesOf(of).flatMap(({ serial, holdsData }) => (holdsData ? [serial] : [])),
    /** Why a goal cannot be reached. */
    async refusal(goal) {
      const { end, faults } = await rig.pursue(host, goal);
      return end === "done" ? undefined : `${faults.at(-1).class}: ${faults.at(-1).message}`;
    },
  };
}
