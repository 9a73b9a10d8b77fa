import type { HostSpec, Problem } from "@hostwright/core";
import { parseNetworkData } from "./config-drive.ts";
import { identityOf } from "./disks.ts";
import type { IronicSpec } from "./schema.ts";

type Spec = Partial<IronicSpec>;

/** A list of what is allowed, since any driver may add a key that moves or weakens the connection to the BMC. */
const harmlessDriverInfo = new Set([
  "bootloader",
  "cleaning_network",
  "client_timeout",
  "config_via_removable",
  "deploy_forces_oob_reboot",
  "deploy_iso",
  "deploy_kernel",
  "deploy_ramdisk",
  "fast_track",
  "force_persistent_boot_device",
  "image_download_source",
  "inspection_network",
  "ipmi_disable_boot_timeout",
  "ipmi_force_boot_device",
  "ipmi_priv_level",
  "irmc_client_timeout",
  "irmc_sensor_method",
  "kernel_append_params",
  "provisioning_network",
  "redfish_auth_type",
  "redfish_system_id",
  "rescue_iso",
  "rescue_kernel",
  "rescue_ramdisk",
  "rescuing_network",
]);

const raidLevels = ["0", "1", "2", "5", "6", "1+0", "5+0", "6+0", "JBOD"];

/** Says why an inventory may not hold this entry of `driver_info`. */
export function driverInfoProblem(key: string, value: unknown): string | undefined {
  if (!harmlessDriverInfo.has(key)) {
    return `an inventory cannot set this, in case it redirects the BMC's login: use the key driverInfo.${key} of the BMC's secret`;
  }
  if (!["string", "number", "boolean"].includes(typeof value)) return "give text, a number or a boolean";
  // Ironic resolves it against the BMC's address, so a URL would take the login with it.
  if (key === "redfish_system_id" && !/^(\/[\w.:-]+)+\/?$/.test(String(value))) {
    return "give a path, such as /redfish/v1/Systems/1";
  }
  return undefined;
}

function* checkOpenObjects({ driverInfo = {}, bios = {} }: Spec): Iterable<Problem> {
  for (const [key, value] of Object.entries(driverInfo)) {
    const message = driverInfoProblem(key, value);
    if (message) yield { path: ["driverInfo", key], message };
  }
  for (const [key, value] of Object.entries(bios)) {
    if (typeof value === "string" || typeof value === "number") continue;
    yield { path: ["bios", key], message: "give a number, or text in quotes as the vendor spells it" };
  }
}

function* checkDisks({ rootDevice, raid, wipe }: Spec): Iterable<Problem> {
  if (rootDevice && Object.keys(rootDevice).length === 0)
    yield { path: ["rootDevice"], message: "give at least one hint" };
  for (const [index, { wwn, serial }] of (wipe?.keep ?? []).entries()) {
    const path = ["wipe", "keep", index];
    if (!identityOf({ wwn, serial })) yield { path, message: "give wwn or serial" };
    if ((wwn && wwn === rootDevice?.wwn) || (serial && serial === rootDevice?.serial)) {
      yield { path, message: "this is the root device, which an install overwrites" };
    }
  }
  if (raid && wipe?.keep.length)
    yield { path: ["raid"], message: "this removes every volume, so wipe.keep cannot hold" };
  for (const [index, { level }] of (raid?.volumes ?? []).entries()) {
    if (raidLevels.includes(String(level))) continue;
    yield { path: ["raid", "volumes", index, "level"], message: `use one of ${raidLevels.join(", ")}` };
  }
  if ((raid?.volumes.filter(({ root }) => root).length ?? 0) > 1) {
    yield { path: ["raid", "volumes"], message: "only one volume can be the root" };
  }
}

function* checkPorts({ bootMac, ports = [] }: Spec): Iterable<Problem> {
  const seen = new Set([bootMac]);
  for (const [index, { mac }] of ports.entries()) {
    if (seen.has(mac)) yield { path: ["ports", index, "mac"], message: `${mac} is given twice` };
    seen.add(mac);
  }
}

function* checkFirmware({ firmware = [] }: Spec): Iterable<Problem> {
  for (const [index, { component, version }] of firmware.entries()) {
    if (firmware.findIndex((other) => other.component === component) < index)
      yield { path: ["firmware", index, "component"], message: `${component} is given twice` };
    if (version !== version.trim())
      yield { path: ["firmware", index, "version"], message: "leave out the spaces around it" };
  }
}

export function check(spec: Spec, use: { readonly installs: boolean; readonly common: HostSpec }): Problem[] {
  const problems = [...checkOpenObjects(spec), ...checkDisks(spec), ...checkPorts(spec), ...checkFirmware(spec)];
  if (use.installs && !spec.image) problems.push({ path: [], message: "image is needed to install this host" });
  if (spec.image?.url.startsWith("http") && !spec.image.checksum) {
    problems.push({ path: ["image"], message: "an http or https image needs a checksum" });
  }
  const inline = use.common.networkData?.inline;
  const parsed = inline === undefined || inline.includes("@@") ? undefined : parseNetworkData(inline);
  if (parsed && !parsed.ok) problems.push({ path: [], message: parsed.fault.message });
  return problems;
}

function normalMac(mac: string): string {
  return mac.toLowerCase().replaceAll("-", ":");
}

/** A pool's template comes here too, and has no `bootMac`. */
export function normalize(spec: IronicSpec): IronicSpec {
  return {
    ...spec,
    ...(spec.bootMac && { bootMac: normalMac(spec.bootMac) }),
    ...(spec.ports && { ports: spec.ports.map((port) => ({ ...port, mac: normalMac(port.mac) })) }),
  };
}
