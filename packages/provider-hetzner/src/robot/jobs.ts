import type { BootData } from "@hostwright/core";
import { fail, fault, ok, type Result } from "@hostwright/errors";
import { wipeMethod } from "./disks.ts";
import { volumeGroupsOf } from "./install-rules.ts";
import { installimageConfig } from "./layout.ts";
import type { RobotTask } from "./shape.ts";
import type { InstallJob, Job, RescueSighting, SeenDisk } from "./shell.ts";

function seedOf({ host, mark }: RobotTask, { userData, networkData }: BootData): InstallJob["seed"] {
  if (userData === undefined && networkData === undefined) return {};
  // JSON is YAML, and keeps a name such as "no" or "1e3" a string.
  const meta = {
    "instance-id": `${host.name}-${mark.token}`,
    "local-hostname": host.hostname,
    hostname: host.hostname,
  };
  return {
    "meta-data": `${JSON.stringify(meta)}\n`,
    "user-data": userData ?? "#cloud-config\n{}\n",
    ...(networkData !== undefined && { "network-config": networkData }),
  };
}

export async function jobFor(
  task: RobotTask,
  goal: Job["kind"],
  rescue: RescueSighting,
  disks: readonly SeenDisk[],
): Promise<Result<Job>> {
  const { spec, hostname } = task.host;
  const common = { mark: task.mark, replaces: rescue.job?.id, disks };
  if (goal === "wipe") return ok({ ...common, kind: "wipe", method: wipeMethod(spec) });
  const { image, postInstall } = spec;
  if (!image) return fail(fault("InvalidSpec", "install", "the Host names no image"));
  const bootData = await task.bootData();
  if (!bootData.ok) return bootData;
  const uefi = rescue.hardware.firmware === "UEFI";
  const method: InstallJob["method"] =
    image.format === "raw"
      ? { kind: image.seed ?? "nocloud" }
      : {
          kind: "installimage",
          config: installimageConfig(spec, hostname, disks, uefi),
          volumeGroups: volumeGroupsOf(spec),
          postInstall,
        };
  return ok({ ...common, kind: "install", root: task.memory?.root, image, method, seed: seedOf(task, bootData.value) });
}
