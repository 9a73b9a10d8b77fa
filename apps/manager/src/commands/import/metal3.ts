import { isHostname } from "@hostwright/core";
import {
  type Conversion,
  type Converter,
  idleNote,
  isPublicUrl,
  type Manifest,
  midway,
  noImageNote,
  unlessEmpty,
} from "./manifest.ts";

/** Ironic's driver and boot interface for each scheme of a BMC's address. */
const drivers = new Map<string, readonly [driver: string, boot: string]>([
  ["ipmi", ["ipmi", "ipxe"]],
  ["libvirt", ["ipmi", "ipxe"]],
  ["redfish", ["redfish", "ipxe"]],
  ["ilo5-redfish", ["redfish", "ipxe"]],
  ["idrac-redfish", ["idrac", "ipxe"]],
  ["redfish-uefihttp", ["redfish", "redfish-https"]],
  ["redfish-virtualmedia", ["redfish", "redfish-virtual-media"]],
  ["ilo5-virtualmedia", ["redfish", "redfish-virtual-media"]],
  ["idrac-virtualmedia", ["idrac", "idrac-redfish-virtual-media"]],
  ["idrac", ["idrac", "ipxe"]],
  ["ilo4", ["ilo", "ilo-ipxe"]],
  ["ilo4-virtualmedia", ["ilo", "ilo-virtual-media"]],
  ["ilo5", ["ilo5", "ilo-ipxe"]],
  ["irmc", ["irmc", "ipxe"]],
  ["ibmc", ["ibmc", "ipxe"]],
]);

/** Where a driver's settings do not start with its own name. IPMI has no certificate. */
const settingPrefixes: Readonly<Record<string, string>> = { idrac: "redfish", ilo5: "ilo" };

const noStatusNote =
  "It has no status, so it is taken to be in service, whatever `online` says. It is adopted on or off, as it is found.";

const idleStates = ["available", "ready"];
const servingStates = ["provisioned", "externally provisioned"];

function imageOf(manifest: Manifest): object | undefined {
  const checksum = manifest.text("spec.image.checksum") ?? "";
  const verifiable = /^[0-9a-f]+$/i.test(checksum) || isPublicUrl(checksum);
  if (!verifiable || !isPublicUrl(manifest.text("spec.image.url")) || manifest.text("spec.image.format") === "live-iso")
    return undefined;
  // Ironic tells the algorithm from the sum, and detects every format but raw.
  manifest.carry("spec.image.checksumType");
  const raw = manifest.carry("spec.image.format") === "raw";
  return {
    url: manifest.carry("spec.image.url"),
    checksum: manifest.carry("spec.image.checksum"),
    ...(raw && { format: "raw" }),
  };
}

function rootDeviceOf(manifest: Manifest): object | undefined {
  const hint = (field: string): unknown => manifest.carry(`spec.rootDeviceHints.${field}`);
  const byPath = manifest.text("spec.rootDeviceHints.deviceName")?.startsWith("/dev/disk/");
  return unlessEmpty({
    wwn: hint("wwn"),
    serial: hint("serialNumber"),
    name: byPath ? undefined : hint("deviceName"),
    model: hint("model"),
    // Metal3 hands the number to Ironic, which takes it for GiB.
    minSizeGiB: hint("minSizeGigabytes") || undefined,
    rotational: hint("rotational"),
  });
}

function raidOf(manifest: Manifest): object | undefined {
  const common = (at: string): object => ({
    level: manifest.carry(`${at}.level`),
    sizeGiB: manifest.carry(`${at}.sizeGibibytes`) || undefined,
  });
  const hardware = manifest.items("spec.raid.hardwareRAIDVolumes").map((at) => {
    const rotational = manifest.carry(`${at}.rotational`);
    return {
      ...common(at),
      name: manifest.carry(`${at}.name`),
      controller: manifest.carry(`${at}.controller`),
      diskType: rotational === undefined ? undefined : rotational ? "hdd" : "ssd",
      diskCount: manifest.carry(`${at}.numberOfPhysicalDisks`),
      disks: manifest.carry(`${at}.physicalDisks`),
    };
  });
  if (hardware.length > 0) return { volumes: hardware };
  const software = manifest.items("spec.raid.softwareRAIDVolumes");
  // Without its choice of disks, a software volume would take all of them.
  if (software.length === 0 || software.some((at) => manifest.items(`${at}.physicalDisks`).length > 0))
    return undefined;
  return {
    volumes: software.map((at) => ({
      ...common(at),
      controller: "software",
      root: manifest.carry(`${at}.rootVolume`),
    })),
  };
}

function bootModeOf(manifest: Manifest): string {
  const mode = manifest.text("spec.bootMode");
  if (mode !== "UEFISecureBoot") manifest.carry("spec.bootMode");
  return mode === "legacy" ? "BIOS" : "UEFI";
}

function bmcNote(manifest: Manifest, secret: string, driver: string, plainHttp: boolean): string {
  const address = `address (spec.bmc.address${plainHttp ? ", with http:// as its scheme" : ""})`;
  const login = `username and password (from Secret ${manifest.carry("spec.bmc.credentialsName") ?? "of the BMC"})`;
  const unverified =
    manifest.carry("spec.bmc.disableCertificateVerification") && driver !== "ipmi"
      ? `, and driverInfo.${settingPrefixes[driver] ?? driver}_verify_ca (false)`
      : "";
  manifest.carry("spec.bmc.address");
  return `Make the secret ${secret} with the keys ${address}, ${login}${unverified}.`;
}

/** Cluster API's boot data is made for one machine and holds a join token that has expired, so it stays behind. */
function bootDataOf(manifest: Manifest, name: string, notes: string[]): object {
  const sources = Object.entries({ userData: "user-data", networkData: "network-data" }).flatMap(([field, suffix]) => {
    const from = manifest.text(`spec.${field}.name`);
    if (from === undefined || manifest.peek("spec.consumerRef")) return [];
    manifest.carry(`spec.${field}`);
    notes.push(`Make the secret ${name}-${suffix} with the key value (the key ${field} or value of Secret ${from}).`);
    return [[field, { secretRef: { name: `${name}-${suffix}` } }]];
  });
  return Object.fromEntries(sources);
}

function driverInfoOf(address: string, driver: string): object | undefined {
  const level = new URLSearchParams(address.split("?")[1]).get("privilegelevel");
  return level && driver === "ipmi" ? { ipmi_priv_level: level.toUpperCase() } : undefined;
}

/** Virtual media needs no MAC address, but inspection has found the one that the machine boots from. */
function bootMacOf(manifest: Manifest): unknown {
  const booting = manifest.items("status.hardware.nics").filter((at) => manifest.peek(`${at}.pxe`) === true);
  const found = new Set(booting.map((at) => manifest.text(`${at}.mac`)));
  return manifest.carry("spec.bootMACAddress") ?? (found.size === 1 ? [...found][0] : undefined);
}

/** The name that the machine gives itself, which is its Node's. */
function hostnameOf(manifest: Manifest, name: string): string | undefined {
  const hostname = manifest.text("status.hardware.hostname")?.toLowerCase() ?? "";
  return isHostname(hostname) && hostname !== name && !/^localhost\b/.test(hostname) ? hostname : undefined;
}

function cleaningNotes(manifest: Manifest): string[] {
  if (manifest.text("spec.automatedCleaningMode") === "disabled")
    return ["Metal3 did not clean it, but a wipe here erases every disk. List those to spare in `ironic.wipe.keep`."];
  manifest.carry("spec.automatedCleaningMode");
  return [];
}

/** In Git a host says `online: false` even while Cluster API has it running, so without a status that tells nothing. */
function isOff(manifest: Manifest): boolean {
  const online = manifest.carry("spec.online");
  return (
    manifest.peek("status.provisioning.state") !== undefined && (manifest.peek("status.poweredOn") ?? online) === false
  );
}

function convert(manifest: Manifest, name: string): Conversion {
  const state = manifest.text("status.provisioning.state");
  if (state !== undefined && ![...idleStates, ...servingStates].includes(state)) return midway(state);
  const address = manifest.text("spec.bmc.address");
  const [, scheme = "ipmi", transport] = /^([a-z0-9-]+)(?:\+(https?))?:\/\//i.exec(address ?? "") ?? [];
  const [driver, boot] = drivers.get(scheme.toLowerCase()) ?? [];
  if (address === undefined) return { kind: "refused", reason: "it has no spec.bmc.address." };
  if (!driver) return { kind: "refused", reason: `no driver is known for the scheme ${scheme} of its BMC's address.` };
  const bootMac = bootMacOf(manifest);
  if (!bootMac)
    return { kind: "refused", reason: "it has no spec.bootMACAddress, which says which machine a Host is. Add it." };

  // Without a status, as in Git, it may well be in service, and adoption is what leaves it alone.
  const external = manifest.carry("spec.externallyProvisioned") === true;
  const serving = external || !idleStates.includes(state ?? "");
  const powered = isOff(manifest) ? false : undefined;
  const image = imageOf(manifest);
  const notes = [bmcNote(manifest, `${name}-bmc`, driver, transport === "http")];
  if (!serving) notes.push(idleNote);
  if (state === undefined) notes.push(noStatusNote);
  if (serving && !image) notes.push(noImageNote("ironic"));
  notes.push(...cleaningNotes(manifest));

  const raid = raidOf(manifest);
  const softwareRaid = raid && manifest.items("spec.raid.hardwareRAIDVolumes").length === 0;
  const spec = {
    hostname: hostnameOf(manifest, name),
    ...(serving ? { adopt: {}, powered } : { state: "Inspected" }),
    ...bootDataOf(manifest, name, notes),
    ironic: {
      driver,
      bootMac,
      bmcSecretRef: { name: `${name}-bmc` },
      driverInfo: driverInfoOf(address, driver),
      interfaces: { boot, raid: softwareRaid ? "agent" : undefined },
      bootMode: bootModeOf(manifest),
      image,
      rootDevice: rootDeviceOf(manifest),
      raid,
    },
  };
  return { kind: "host", spec, notes };
}

export const bareMetalHost: Converter = {
  type: "ironic",
  advice: "Detach each BareMetalHost before the first sync, so that only one tool drives its BMC.",
  convert,
};
