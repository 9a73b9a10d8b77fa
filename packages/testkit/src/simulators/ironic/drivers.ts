import { type Json, Refusal } from "./model.ts";

type Interfaces = Readonly<Record<"inspect" | "raid" | "bios" | "firmware", readonly string[]>>;

function vendor(name: string, ...firmware: string[]): Interfaces {
  return {
    inspect: [name, "agent", "no-inspect"],
    raid: [name, "no-raid", "agent"],
    bios: [name, "no-bios"],
    firmware: [...firmware, "no-firmware"],
  };
}

/** The hardware types, with the enabled implementations of some interfaces. The first is the default. */
const drivers = new Map<unknown, Interfaces>([
  ["fake-hardware", vendor("fake", "fake")],
  [
    "ipmi",
    { inspect: ["agent", "no-inspect"], raid: ["no-raid", "agent"], bios: ["no-bios"], firmware: ["no-firmware"] },
  ],
  ["redfish", vendor("redfish", "redfish")],
  ["idrac", vendor("idrac-redfish", "redfish")],
  ["ilo", vendor("ilo")],
  ["ilo5", vendor("ilo")],
  ["irmc", vendor("irmc")],
]);

export function describeDriver(name: string): Json {
  const interfaces = drivers.get(name);
  if (!interfaces) throw new Refusal(404, `Could not find the following driver(s) or hardware type(s): ${name}.`);
  const enabled = Object.entries(interfaces).map(([kind, names]) => [`enabled_${kind}_interfaces`, names]);
  return { name, ...Object.fromEntries(enabled) };
}

/** Gives a node the default of each interface that it lacks, and refuses what its driver does not have. */
export function settleInterfaces(fields: Json): void {
  const interfaces = drivers.get(fields.driver);
  if (!interfaces) {
    const reason = `No conductor service registered which supports driver ${fields.driver} for conductor group "".`;
    throw new Refusal(400, `No valid host was found. Reason: ${reason}`);
  }
  for (const [kind, names] of Object.entries(interfaces)) {
    const chosen = String(fields[`${kind}_interface`] ?? names[0]);
    if (!names.includes(chosen)) {
      const entrypoint = `'ironic.hardware.interfaces.${kind}' entrypoint`;
      throw new Refusal(400, `Could not find the following interface in the ${entrypoint}: ${chosen}.`);
    }
    fields[`${kind}_interface`] = chosen;
  }
}

export function inspectsOutOfBand({ inspect_interface: name }: Json): boolean {
  return name !== "agent" && name !== "fake";
}
