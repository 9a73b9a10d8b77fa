import type { RobotMemory } from "./shape.ts";
import type { Inventory, SeenDisk } from "./shell.ts";

/** What stays true across boots. */
export function remembered({
  hardware,
  disks,
}: Inventory): Pick<RobotMemory, "hardware" | "volumeGroups" | "bootable"> {
  const lasting = disks.map(({ wwn, serial, model, sizeBytes, rotational }) => ({
    wwn,
    serial,
    model,
    sizeBytes,
    rotational,
  }));
  const groups = disks.flatMap(({ id, volumeGroups }) => (volumeGroups?.length ? [[id, volumeGroups]] : []));
  return {
    hardware: { ...hardware, disks: lasting },
    bootable: disks.filter(({ bootable }) => bootable).map(({ id }) => id),
    volumeGroups: groups.length > 0 ? Object.fromEntries(groups) : undefined,
  };
}

/** Only the rescue system can tell whether a disk is failing. */
export function knownDisks(memory: RobotMemory | undefined): SeenDisk[] | undefined {
  return memory?.hardware?.disks?.map((disk) => {
    const id = disk.wwn ?? disk.serial ?? "";
    const bootable = memory.bootable?.includes(id) ?? false;
    return { ...disk, name: "", id, bootable, failing: false, volumeGroups: memory.volumeGroups?.[id] };
  });
}

/** An installed system's kernel may give a disk another WWN. The rescue system's is the one that hints must match. */
export function refreshed(memory: RobotMemory | undefined, seen: Inventory | undefined): Partial<RobotMemory> {
  if (!seen?.disks.length) return {};
  const disks = seen.disks.map((disk) => {
    const known = knownDisks(memory)?.find(({ serial }) => serial !== undefined && serial === disk.serial);
    return known ? { ...known, bootable: disk.bootable, volumeGroups: disk.volumeGroups } : disk;
  });
  return remembered({ hardware: seen.hardware, disks });
}
