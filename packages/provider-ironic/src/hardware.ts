import type { Disk, Hardware } from "@hostwright/core";
import type { Inventory, Loose } from "./bodies.ts";

function textOf(value: unknown): string | undefined {
  return typeof value === "string" ? value.trim() || undefined : undefined;
}

function numberOf(value: unknown): number | undefined {
  return Number(value) || undefined;
}

function listOf(value: Inventory["disks"]): Loose[] | undefined {
  return value?.length ? value.filter((item) => item !== null) : undefined;
}

function diskOf(disk: Loose): Disk {
  return {
    name: textOf(disk.name),
    wwn: textOf(disk.wwn),
    serial: textOf(disk.serial),
    model: textOf(disk.model),
    sizeBytes: numberOf(disk.size),
    rotational: typeof disk.rotational === "boolean" ? disk.rotational : undefined,
  };
}

/** Out-of-band inspection, and Ironic before API 1.81, give only the node's `properties`. */
export function hardwareOf(inventory: Inventory, properties: Loose): Hardware {
  const { cpu, memory, boot, system_vendor: vendor } = inventory;
  const mode = textOf(boot?.current_boot_mode)?.toUpperCase();
  return {
    product: textOf([vendor?.manufacturer ?? properties.vendor, vendor?.product_name].join(" ")),
    architecture: textOf(cpu?.architecture ?? properties.cpu_arch),
    cpus: numberOf(cpu?.count ?? properties.cpus),
    memoryMiB: numberOf(memory?.physical_mb ?? properties.memory_mb),
    firmware: mode === "UEFI" || mode === "BIOS" ? mode : undefined,
    disks: listOf(inventory.disks)?.map(diskOf),
    nics: listOf(inventory.interfaces)?.flatMap((nic) => {
      const mac = textOf(nic.mac_address)?.toLowerCase();
      return mac ? [{ name: textOf(nic.name), mac }] : [];
    }),
  };
}
