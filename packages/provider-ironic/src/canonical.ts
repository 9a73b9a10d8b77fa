import type { IronicSpec, RootHints, Volume } from "./schema.ts";

/** Hints are compared without regard to case. */
function canonicalHints(hints: RootHints): RootHints {
  const entries = Object.entries(hints).map(([key, value]) => [
    key,
    typeof value === "string" ? value.toLowerCase() : value,
  ]);
  return Object.fromEntries(entries);
}

function canonicalVolume({ level, root, disks, ...rest }: Volume): Volume {
  return { ...rest, level: String(level), ...(root && { root }), ...(disks?.length && { disks }) };
}

/** The format only says how to read the image, and changes nothing that is installed. */
function canonicalImage({ url, checksum }: NonNullable<IronicSpec["image"]>): IronicSpec["image"] {
  if (checksum === undefined) return { url };
  return { url, checksum: checksum.includes("/") ? checksum : checksum.replace(/^\w+:/, "").toLowerCase() };
}

export function canonical({ image, rootDevice, raid, bios = {}, ...rest }: IronicSpec): IronicSpec {
  const settings = Object.entries(bios).map(([name, value]) => [name, String(value)]);
  return {
    ...rest,
    ...(image && { image: canonicalImage(image) }),
    ...(rootDevice && { rootDevice: canonicalHints(rootDevice) }),
    ...(raid && { raid: { volumes: raid.volumes.map(canonicalVolume) } }),
    ...(settings.length > 0 && { bios: Object.fromEntries(settings) }),
  };
}
