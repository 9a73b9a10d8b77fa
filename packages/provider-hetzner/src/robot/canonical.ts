import { withoutDefaults } from "@hostwright/provider-kit";
import { mebibytes, standardPartitions } from "./layout.ts";
import type { DiskHint, Image, Partition, RobotSpec } from "./schema.ts";

function plainImage(image: Image): Image {
  const checksum = image.checksum?.replace(/^sha\d+:/, "").toLowerCase();
  return withoutDefaults<Image>({ ...image, checksum }, { format: "tar", seed: "nocloud" });
}

function plainPart<Part extends Partition>(part: Part): Part {
  const size = part.size === "all" ? part.size : `${mebibytes(part.size)}M`;
  const formatted = part.mount !== undefined && part.mount !== "swap" && part.filesystem !== "ext4";
  return withoutDefaults<Part>({ ...part, size, filesystem: formatted ? part.filesystem : undefined }, {});
}

/** The disks are chosen whatever the order of the hints, and whatever the case of a WWN or a model. */
export function plainHints(hints: readonly DiskHint[] | undefined): DiskHint[] | undefined {
  const key = (hint: DiskHint): string => JSON.stringify(Object.entries(hint).sort());
  return hints
    ?.map((hint) => ({ ...hint, wwn: hint.wwn?.toLowerCase(), model: hint.model?.toLowerCase() }))
    .map((hint) => withoutDefaults<DiskHint>(hint, { all: false }))
    .sort((a, b) => (key(a) < key(b) ? -1 : 1));
}

export function canonical(spec: RobotSpec): RobotSpec {
  const spelled = {
    ...spec,
    image: spec.image && plainImage(spec.image),
    rootDevices: plainHints(spec.rootDevices),
    partitions: spec.partitions?.map(plainPart),
    logicalVolumes: spec.logicalVolumes?.map(plainPart),
  };
  const partitions = standardPartitions.map(plainPart);
  return withoutDefaults<RobotSpec>(spelled, { raidLevel: 1, partitions, logicalVolumes: [] });
}
