import { conditionOf, type Host, type HostSpec } from "@hostwright/core";
import { type Deed, IronicSimulator } from "@hostwright/testkit";
import { blockOf, machineOf } from "../dialects.ts";
import { type Case, inForce } from "./case.ts";
import type { System } from "./systems.ts";
import type { Revision } from "./wishes.ts";

type Bmc = ReturnType<IronicSimulator["bmcOf"]>;

export function firmwareOf(spec: HostSpec): { component: string; version: string; url: string }[] {
  return (blockOf("ironic", spec).firmware ?? []) as ReturnType<typeof firmwareOf>;
}

function bmcOf({ account: { simulator, type } }: Case, spec: HostSpec | undefined): Bmc | undefined {
  const mac = spec && machineOf(type, spec);
  return simulator instanceof IronicSimulator && mac ? simulator.bmcOf(mac) : undefined;
}

function lacksSomething(c: Case, spec: HostSpec | undefined): boolean {
  const bmc = bmcOf(c, spec);
  if (!bmc || !spec) return false;
  const settings = Object.entries(blockOf("ironic", spec).bios ?? {});
  return (
    firmwareOf(spec).some(({ component, version }) => bmc.firmware[component] !== version) ||
    settings.some(([name, value]) => bmc.bios[name] !== value)
  );
}

/** Whether the Host asks for firmware or a setting that its machine lacks, or a failed service has left it down. */
export function needsService(c: Case, { host = "", server }: System, { hosts }: Revision): boolean {
  const spec = hosts.get(host)?.spec;
  return lacksSomething(c, spec) || (bmcOf(c, spec) !== undefined && server?.systemDown === true);
}

/** A person who ends a failure at the vendor has seen to it that nothing is being written any more. */
export function seeToFlashes(c: Case, { metadata, spec }: Host): void {
  c.wishes.of(c.wishes.firstName(metadata.name)).flashesSeen = bmcOf(c, spec)?.flashes.length;
}

/** No image is flashed twice, and a machine that has refused one keeps its power while its Host still names it. */
export function judgeFirmware(c: Case, host: string | undefined, { kind, server }: Deed): void {
  const specs = inForce(c).map(({ hosts }) => hosts.get(host ?? "")?.spec);
  const flashes = bmcOf(c, specs.at(-1))?.flashes ?? [];
  if (new Set(flashes).size < flashes.length)
    c.find("firmware", `${host} is sent an image twice: ${flashes.join(" ")}`);
  const seenTo = c.wishes.of(host ?? "").flashesSeen === flashes.length;
  const refused = flashes.at(-1)?.includes("broken") && server.powered && !seenTo;
  const stands = specs.every((spec) => spec && firmwareOf(spec).some(({ url }) => url === flashes.at(-1)));
  if (kind !== "edit" && refused && stands) c.find("firmware", `${kind} of ${host} after its update has failed`);
}

export function hidesFirmware(c: Case, { spec, status }: Host): boolean {
  const told = conditionOf(status, "Drifted") !== undefined || status?.nextWindow !== undefined;
  return !told && lacksSomething(c, spec);
}
