import type { MachineSize } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import type { Catalog } from "./catalog.ts";
import type { OpenStackSpec } from "./schema.ts";

/** A flavor has no architecture: Nova picks a host that suits the image. */
export async function sizeOf(catalog: Catalog, spec: OpenStackSpec): Promise<Result<MachineSize>> {
  const flavor = await catalog.find("flavor", String(spec.flavor));
  if (!flavor.ok) return flavor;
  const image = await catalog.find("image", spec.image);
  if (!image.ok) return image;
  const { vcpus, ram, disk } = flavor.value;
  return ok({
    cpus: vcpus,
    memoryMiB: ram,
    // A flavor's disk of 0 takes the size of the image.
    diskMiB: (spec.bootVolume?.sizeGiB ?? disk) * 1024 || undefined,
    architecture: image.value.hw_architecture ?? image.value.architecture ?? undefined,
  });
}
