import type { Hardware, HostSpec, Problem } from "@hostwright/core";
import { factsOf, type ImageFacts, isRedHatLike, misreading } from "./image.ts";
import type { RobotSpec } from "./schema.ts";
import type { SeenDisk } from "./shell.ts";

/* What installimage refuses or gets wrong, beyond the layout's own rules. None of it matters to an adopted server. */

type Spec = Partial<RobotSpec>;

export function volumeGroupsOf({ partitions = [] }: Spec): string[] {
  return [...new Set(partitions.flatMap(({ volumeGroup }) => volumeGroup ?? []))];
}

function* orderProblems(spec: Spec): Iterable<Problem> {
  const { partitions = [] } = spec;
  const mount = partitions.some((partition) => partition.mount === "/boot") ? "/boot" : "/";
  const index = partitions.findIndex((partition) => partition.mount === mount);
  if (index >= 2) {
    const message = `installimage wants ${mount} among the first three partitions, and the EFI partition counts; put it first or second`;
    yield { path: ["partitions", index], message };
  }
  const groups = volumeGroupsOf(spec);
  for (const name of groups) {
    const longer = groups.find((other) => other !== name && other.includes(name));
    if (longer)
      yield { path: ["partitions"], message: `installimage takes the volume group ${longer} for ${name}; rename one` };
  }
}

function takesXfs({ distribution, version, stock }: ImageFacts): boolean {
  if (stock && version === undefined) return true;
  if (distribution === "ubuntu") return (version ?? 0) > 2004;
  return distribution !== "debian" || (version ?? 0) >= 1100;
}

function* filesystemProblems(spec: Spec, image: ImageFacts): Iterable<Problem> {
  for (const field of ["partitions", "logicalVolumes"] as const) {
    for (const [index, { mount, filesystem }] of (spec[field] ?? []).entries()) {
      const path = [field, index, "filesystem"];
      if (mount === undefined || mount === "swap") continue;
      if (filesystem === "btrfs" && isRedHatLike(image)) yield { path, message: `${image.distribution} has no btrfs` };
      if (filesystem === "xfs" && !takesXfs(image)) {
        yield {
          path,
          message: "installimage takes xfs only if the image's name says Debian-1100, Ubuntu-2204 or later",
        };
      }
    }
  }
}

export function* installimageProblems(spec: Spec, url: string, common: HostSpec): Iterable<Problem> {
  const misread = misreading(url);
  if (misread) return yield { path: ["image", "url"], message: misread };
  const image = factsOf(url);
  yield* orderProblems(spec);
  yield* filesystemProblems(spec, image);
  const needsCloudInit = common.userData ?? common.networkData ?? common.node?.join;
  if (needsCloudInit && image.stock && ["arch", "suse"].includes(image.distribution) && !spec.postInstall) {
    const message =
      "user data needs cloud-init, which Hostwright installs only with apt or dnf; install it in postInstall";
    yield { path: ["image", "url"], message };
  }
}

/** Why installimage would refuse this machine, or harm the disks that are not the system's. */
export function machineProblem(
  spec: Spec,
  url: string,
  hardware: Hardware,
  others: readonly SeenDisk[],
): string | undefined {
  const image = factsOf(url);
  if (hardware.architecture && hardware.architecture !== image.architecture) {
    return `the image is for ${image.architecture}, and the server is ${hardware.architecture}`;
  }
  if (hardware.firmware === "UEFI" && isRedHatLike(image) && /^8\d\d?$/.test(String(image.version))) {
    return `installimage does not install ${image.distribution} 8 on a server with UEFI`;
  }
  for (const { id, volumeGroups = [] } of others) {
    for (const ours of volumeGroupsOf(spec)) {
      const kept = volumeGroups.find((name) => name.includes(ours));
      if (kept) return `installimage would take the volume group ${kept} on disk ${id} for ${ours}; rename ${ours}`;
    }
  }
  return undefined;
}
