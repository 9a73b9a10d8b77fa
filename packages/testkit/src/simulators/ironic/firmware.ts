import type { Json, Machine, NodeRecord } from "./model.ts";

/** The first API version with each part. */
export const firstVersions = { firmware: 86, service: 87 } as const;

const powerSteps = ["power_on", "power_off", "reboot"];

/** Ironic asks the BMC only as it verifies a node, and at each end of a clean or a service. The API shows that copy. */
export function refreshCache(node: NodeRecord): void {
  const { machine, fields } = node;
  if (!machine) return;
  node.cache = {
    firmware: fields.firmware_interface === "no-firmware" ? {} : { ...machine.firmware },
    bios: fields.bios_interface === "no-bios" ? {} : { ...machine.bios },
  };
}

export function showFirmware({ cache }: NodeRecord): Json {
  const entries = Object.entries(cache?.firmware ?? {});
  return { firmware: entries.map(([component, current_version]) => ({ component, current_version })) };
}

export function showBios({ cache }: NodeRecord): Json {
  return { bios: Object.entries(cache?.bios ?? {}).map(([name, value]) => ({ name, value })) };
}

/** An image is named for the version in it, as in `bmc-7.10.bin`. The BMC refuses one that is named `broken`. */
function flash(machine: Machine, uuid: string, settings: readonly Json[]): string | undefined {
  for (const { component, url } of settings) {
    machine.flashes.push(String(url));
    const version = /-([\d.]+)\.bin$/.exec(String(url))?.[1];
    if (version === undefined || String(url).includes("broken"))
      return `Firmware update failed for node ${uuid}, firmware ${url}. Error: The image is not signed`;
    machine.firmware[String(component)] = version;
  }
  return undefined;
}

function applySettings(machine: Machine, { fields }: NodeRecord, settings: readonly Json[]): string | undefined {
  const unknown = settings.filter(({ name }) => fields.bios_interface !== "fake" && !(String(name) in machine.bios));
  if (unknown.length > 0)
    return `Redfish BIOS apply_configuration step failed. Attributes ${unknown.map(({ name }) => name)} are not updated.`;
  for (const { name, value } of settings) machine.bios[String(name)] = String(value);
  return undefined;
}

/** Runs those steps of a clean or a service that go through the BMC. The first that fails stops the rest, and says why. */
export function runBmcSteps(node: NodeRecord, steps: readonly Json[]): string | undefined {
  const { machine, fields } = node;
  const own = steps.filter(
    (step) => (step.interface === "firmware" || step.interface === "bios") && !powerSteps.includes(String(step.step)),
  );
  const unsupported = own.find((step) => fields[`${step.interface}_interface`] === `no-${step.interface}`);
  if (unsupported) return `node does not support this step: ${JSON.stringify(unsupported)}`;
  for (const step of own) {
    const { settings } = step.args as { settings: Json[] };
    const problem =
      machine &&
      (step.interface === "firmware" ? flash(machine, fields.uuid, settings) : applySettings(machine, node, settings));
    if (problem) return problem;
  }
  return undefined;
}
