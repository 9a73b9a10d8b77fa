import { ok, type Result } from "@hostwright/errors";
import { checked } from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { Api } from "./api.ts";
import { Loose } from "./bodies.ts";
import { driverInfoProblem } from "./check.ts";
import type { IronicServer } from "./node.ts";
import type { IronicSpec } from "./schema.ts";

const Configuration = Type.Object({ driver_info: Loose, instance_info: Loose });
type Configuration = Type.Static<typeof Configuration>;

function imageOf({ instance_info: info }: Configuration): IronicSpec["image"] {
  const url = info.image_source;
  const checksum = info.image_os_hash_value ?? info.image_checksum;
  const plain = typeof url === "string" && URL.canParse(url) && !new URL(url).username;
  if (!plain) return undefined;
  if (typeof checksum === "string") return { url, checksum };
  return url.startsWith("oci:") ? { url } : undefined;
}

/** The BMC's login is left out: Ironic does not show it, and an adopted node keeps the one it has. */
export async function describe(api: Api, { id, details }: IronicServer): Promise<Result<Partial<IronicSpec>>> {
  const node = await api.readFields(id, "driver_info,instance_info", (json) => checked(Configuration, json));
  if (!node.ok) return node;
  const listed = await api.listPorts({ node_uuid: id });
  if (!listed.ok) return listed;

  const boot = listed.value.find(({ pxe }) => pxe) ?? listed.value[0];
  const ports = listed.value
    .filter((port) => port !== boot)
    .map(({ mac, pxe, physicalNetwork }) => ({
      mac,
      ...(pxe && { pxe }),
      ...(physicalNetwork && { physicalNetwork }),
    }));
  const driverInfo = Object.entries(node.value.driver_info).filter(([key, value]) => !driverInfoProblem(key, value));
  const image = imageOf(node.value);
  const mode = /boot_mode:(uefi|bios)/.exec(details.capabilities ?? "")?.[1];
  return ok({
    driver: details.driver,
    ...(boot && { bootMac: boot.mac }),
    ...(image && { image }),
    ...(ports.length > 0 && { ports }),
    ...(driverInfo.length > 0 && { driverInfo: Object.fromEntries(driverInfo) }),
    ...(mode && { bootMode: mode === "uefi" ? "UEFI" : "BIOS" }),
  });
}
