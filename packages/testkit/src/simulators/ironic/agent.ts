import type { Drive, Json, Machine, NodeRecord } from "./model.ts";

const arrayName = "/dev/md127";

function satisfies(device: Json, hints: Json): boolean {
  return Object.entries(hints).every(([key, hint]) => {
    const [, operator, wanted = ""] = /^(s== |<in> )?(.*)$/.exec(String(hint).toLowerCase()) ?? [];
    const value = String(device[key] ?? "").toLowerCase();
    return operator === "<in> " ? value.includes(wanted) : value === wanted;
  });
}

/** For a partition the agent asks udev, which on SCSI gives another serial number than the disk's own. */
function partitionOf({ name, wwn, serial }: Drive): Json {
  return { name: `${name}1`, wwn, serial: name.startsWith("/dev/sd") ? `scsi-${wwn ?? serial}` : serial };
}

/** The agent finds its node by the MAC addresses of the machine that it runs on. */
export function findsNode({ machine, ports }: NodeRecord): boolean {
  return ports.some(({ address }) => address === machine?.mac);
}

/** Disks, their partitions and arrays are each matched against the skip list. An array's members are passed over. */
export function erase(machine: Machine, { fields }: NodeRecord): void {
  const skipped = (fields.properties.skip_block_devices ?? []) as Json[];
  const spares = (device: Json): boolean => skipped.some((hints) => satisfies(device, hints));
  for (const drive of machine.drives) {
    const spared = drive.inArray ? spares({ name: arrayName }) : spares({ ...drive }) && spares(partitionOf(drive));
    if (!spared) drive.holdsData = false;
  }
}

/** Runs the steps of a manual clean, and says why if one fails. */
export function runSteps(machine: Machine, node: NodeRecord, steps: readonly Json[]): string | undefined {
  const { fields } = node;
  const target = fields.target_raid_config as { logical_disks?: Json[] } | null;
  const inBand = fields.raid_interface === "agent" || fields.raid_interface === "fake";
  for (const { step } of steps) {
    if (step === "erase_devices_metadata") erase(machine, node);
    if (step === "delete_configuration") {
      fields.raid_config = {};
      const broken = machine.drives.filter(({ inArray }) => inArray && inBand);
      for (const drive of broken) Object.assign(drive, { inArray: false, holdsData: false });
    }
    if (step !== "create_configuration") continue;
    if (inBand && target?.logical_disks?.some(({ controller }) => controller === "software")) {
      if (machine.drives.some(({ holdsData }) => holdsData)) return "Partitions detected on devices during RAID config";
      for (const drive of machine.drives) drive.inArray = true;
    }
    fields.raid_config = target;
  }
  return undefined;
}

export function inventoryOf({ mac, drives }: Machine): Json {
  const array = drives.some(({ inArray }) => inArray) ? [{ name: arrayName, size: drives[0]?.size }] : [];
  return {
    cpu: { architecture: "x86_64", count: 32 },
    memory: { physical_mb: 131_072 },
    boot: { current_boot_mode: "uefi" },
    system_vendor: { manufacturer: "Simulated", product_name: "R1" },
    disks: [...drives.map(({ holdsData, inArray, ...disk }) => disk), ...array],
    interfaces: [{ name: "eno1", mac_address: mac }],
  };
}

/** Redfish inspection keeps only a label and a size for each disk. */
export function bmcInventoryOf(machine: Machine): Json {
  const disks = machine.drives.map(({ size }, bay) => ({ name: `Drive ${bay}`, size }));
  return { ...inventoryOf(machine), disks, interfaces: [{ mac_address: machine.mac }] };
}

/** What goes wrong with the image that `instance_info` names. */
export function imageProblem({ fields: { instance_info: info } }: NodeRecord): string | undefined {
  const source = String(info.image_source);
  if (!info.image_source) return "instance_info has no image_source";
  if (source.includes("broken")) return "the image does not match its checksum";
  // Unless it is told, the agent detects a raw image's partition table and takes that for its format.
  return source.endsWith(".raw") && info.image_disk_format !== "raw" ? "qemu-img: Unknown driver 'gpt'" : undefined;
}
