import { createHash } from "node:crypto";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { type Ironic, launchIronic, requestIronic, type Sections } from "../ironic.ts";
import { freePort, Sandbox } from "../process.ts";
import { Bmc } from "./bmc.ts";
import { built } from "./build.ts";
import { Machine } from "./machine.ts";
import { bmcLogin, createWeb } from "./web.ts";

/** This machine's address on the rack's network. */
export const gateway = "192.0.2.1";

/** Debian 13's Ironic with its real Redfish driver, before emulated machines. */
export interface Rack extends Pick<Ironic, "url" | "request" | "log"> {
  /** A scratch folder, with Ironic's log and each machine's console. */
  readonly dir: string;
  /** The same system in both formats, as a Host's `image`. */
  readonly images: Readonly<Record<"qcow2" | "raw", { readonly url: string; readonly checksum: string }>>;
  /** Publishes a firmware image, and gives it as an entry of a Host's `firmware`. */
  publishFirmware(component: "bios" | "bmc", version: string): { component: string; version: string; url: string };
  /** Adds a machine that is off and has blank disks. `secret` is its BMC's. */
  addMachine(): { machine: Machine; bmc: Bmc; secret: Record<string, string> };
  stop(): Promise<void>;
}

function settings(dir: string, api: string, web: string): Sections {
  const interfaces = {
    ...{ power: "redfish", management: "redfish", boot: "redfish-virtual-media", deploy: "direct" },
    ...{ inspect: "redfish,agent,no-inspect", raid: "agent,no-raid", network: "noop", storage: "noop" },
    ...{ bios: "redfish", firmware: "redfish" },
    ...Object.fromEntries(["console", "rescue", "vendor"].map((kind) => [kind, `no-${kind}`])),
  };
  const enabled = Object.entries(interfaces).map(([kind, names]) => [`enabled_${kind}_interfaces`, names]);
  const blank = `${web}/blank`;
  return {
    DEFAULT: {
      my_ip: gateway,
      auth_strategy: "noauth",
      enabled_hardware_types: "redfish",
      ...Object.fromEntries(enabled),
    },
    // Each step waits for the agent's next heartbeat, which comes after about half of this.
    api: { host_ip: gateway, port: new URL(api).port, ramdisk_heartbeat_timeout: 10 },
    service_catalog: { endpoint_override: api },
    inspector: { callback_endpoint_override: api },
    conductor: { deploy_kernel: blank, deploy_ramdisk: blank, bootloader: blank, heartbeat_timeout: 600 },
    // Only metadata is erased, as under Metal3. Zeroing an emulated disk takes minutes.
    deploy: {
      ...{ erase_devices_priority: 0, erase_devices_metadata_priority: 10 },
      ...{ http_url: web, http_root: join(dir, "www"), iso_master_path: join(dir, "isos") },
    },
    agent: { certificates_path: join(dir, "certificates"), deploy_logs_collect: "never", command_timeout: 300 },
    redfish: {
      ...{ use_swift: false, kernel_append_params: "console=ttyS0 quiet mitigations=off no_timer_check" },
      // Ironic asks how an update is going at the interval that is named for failures.
      firmware_update_fail_interval: 3,
    },
    pxe: { images_path: join(dir, "images"), instance_master_path: join(dir, "masters") },
  };
}

function publishImages(folder: string, web: string): Rack["images"] {
  mkdirSync(folder);
  // Ironic packs a kernel, a ramdisk and a boot loader into its ISO. The BMC uses none of them.
  writeFileSync(join(folder, "blank"), Buffer.alloc(2 ** 16));
  const publish = (name: string): Rack["images"]["raw"] => {
    copyFileSync(join(built, name), join(folder, name));
    return {
      url: `${web}/${name}`,
      checksum: createHash("sha256")
        .update(readFileSync(join(folder, name)))
        .digest("hex"),
    };
  };
  return { qcow2: publish("os.qcow2"), raw: publish("os.raw") };
}

export async function startRack(): Promise<Rack> {
  if (!existsSync(built)) throw new Error("Run this through `pnpm test:boot`.");
  const sandbox = new Sandbox("rack");
  const machines: Machine[] = [];
  const bmcs = new Map<string, Bmc>();
  const server = createWeb(bmcs, join(sandbox.dir, "www")).listen(0, gateway);
  await once(server, "listening");
  const web = `http://${gateway}:${(server.address() as AddressInfo).port}`;
  const url = `http://${gateway}:${await freePort()}`;
  const images = publishImages(join(sandbox.dir, "www"), web);
  await launchIronic(sandbox, url, settings(sandbox.dir, url, web), 29);
  return {
    url,
    dir: sandbox.dir,
    images,
    request: (line, body) => requestIronic(url, line, body),
    log: () => sandbox.log("ironic"),
    publishFirmware(component, version) {
      const name = `${component}-${version}.bin`;
      writeFileSync(join(sandbox.dir, "www", name), JSON.stringify({ component, version }));
      return { component, version, url: `${web}/${name}` };
    },
    addMachine() {
      const machine = new Machine(sandbox, machines.length + 1);
      machines.push(machine);
      const bmc = new Bmc(machine);
      bmcs.set(machine.name, bmc);
      return { machine, bmc, secret: { address: `${web}/redfish/v1/Systems/${machine.name}`, ...bmcLogin } };
    },
    async stop() {
      server.close().closeAllConnections();
      await sandbox.stop();
      for (const machine of machines) machine.unplug();
    },
  };
}
