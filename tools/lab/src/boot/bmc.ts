import type { Machine } from "./machine.ts";
import { action, collection, type Json, link, type Resource } from "./redfish.ts";

/** One machine's Redfish resources: as many as Ironic needs for power, virtual media, inspection and the BIOS. */
export class Bmc {
  /** While this is set, the BMC refuses to change the power. */
  jammed = false;
  readonly machine: Machine;
  #boot: Json = {
    BootSourceOverrideEnabled: "Disabled",
    BootSourceOverrideTarget: "Hdd",
    BootSourceOverrideMode: "UEFI",
  };
  #cd: { readonly url: string; readonly kernelArguments: string | undefined } | undefined;

  constructor(machine: Machine) {
    this.machine = machine;
  }

  /** By their paths below `/redfish/v1`. */
  resources(): Record<string, Resource> {
    const { firmware, name } = this.machine;
    return { ...this.#system(), ...this.#hardware(), ...this.#manager(), ...firmware.resources(`Systems/${name}`) };
  }

  #system(): Record<string, Resource> {
    const { name, isOn } = this.machine;
    const system = `Systems/${name}`;
    const resets = ["On", "ForceOff", "ForceRestart", "GracefulShutdown", "GracefulRestart"];
    const read = {
      UUID: `00000000-0000-4000-8000-${this.machine.mac.replaceAll(":", "")}`,
      Manufacturer: "QEMU",
      PowerState: isOn ? "On" : "Off",
      Boot: { ...this.#boot, "BootSourceOverrideTarget@Redfish.AllowableValues": ["Cd", "Hdd"] },
      MemorySummary: { TotalSystemMemoryGiB: 2 },
      BiosVersion: this.machine.firmware.versions.bios,
      Bios: link(`${system}/Bios`),
      Processors: link(`${system}/Processors`),
      Storage: link(`${system}/Storage`),
      EthernetInterfaces: link(`${system}/EthernetInterfaces`),
      Links: { ManagedBy: [link(`Managers/${name}`)] },
      Actions: action(system, "ComputerSystem.Reset", { "ResetType@Redfish.AllowableValues": resets }),
    };
    return {
      [system]: { read, write: ({ Boot }) => (this.#boot = { ...this.#boot, ...(Boot as Json) }) },
      [`${system}/Actions/ComputerSystem.Reset`]: { write: ({ ResetType }) => this.#reset(String(ResetType)) },
    };
  }

  #hardware(): Record<string, Resource> {
    const { name, mac, hdd, ssd } = this.machine;
    const system = `Systems/${name}`;
    const drives = [hdd, ssd].map(({ model: { serial, gibibytes } }): [string, Resource] => [
      `${system}/Storage/1/Drives/${serial}`,
      { read: { CapacityBytes: gibibytes * 2 ** 30, SerialNumber: serial } },
    ]);
    const onlyMember = (kind: string, read: Json): Record<string, Resource> => ({
      [`${system}/${kind}`]: { read: collection([`${system}/${kind}/1`]) },
      [`${system}/${kind}/1`]: { read },
    });
    return {
      ...onlyMember("Processors", { ProcessorArchitecture: "x86", TotalThreads: 1 }),
      ...onlyMember("EthernetInterfaces", { MACAddress: mac, Status: { State: "Enabled", Health: "OK" } }),
      ...onlyMember("Storage", { Drives: drives.map(([path]) => link(path)) }),
      ...Object.fromEntries(drives),
    };
  }

  #manager(): Record<string, Resource> {
    const manager = `Managers/${this.machine.name}`;
    const cd = `${manager}/VirtualMedia/Cd`;
    const Actions = { ...action(cd, "VirtualMedia.InsertMedia"), ...action(cd, "VirtualMedia.EjectMedia") };
    return {
      [manager]: {
        read: {
          ManagerType: "BMC",
          FirmwareVersion: this.machine.firmware.versions.bmc,
          VirtualMedia: link(`${manager}/VirtualMedia`),
        },
      },
      [`${manager}/VirtualMedia`]: { read: collection([cd]) },
      [cd]: { read: { MediaTypes: ["CD"], Inserted: this.#cd !== undefined, Image: this.#cd?.url ?? null, Actions } },
      [`${cd}/Actions/VirtualMedia.InsertMedia`]: { write: ({ Image }) => this.#insert(String(Image)) },
      [`${cd}/Actions/VirtualMedia.EjectMedia`]: { write: () => (this.#cd = undefined) },
    };
  }

  /** Booting Ironic's ISO would be slow, so only the kernel's arguments are taken from the GRUB menu in it. */
  async #insert(url: string): Promise<void> {
    const iso = await (await fetch(url)).text();
    this.#cd = { url, kernelArguments: /^\s*linux\w* \/vmlinuz (.*?)( --)?$/m.exec(iso)?.[1] };
  }

  async #reset(type: string): Promise<void> {
    if (this.jammed) throw new Error("The power controller does not answer");
    if (type.startsWith("Graceful")) {
      void this.machine.pressButton().then(() => type === "GracefulRestart" && this.#powerOn());
      return;
    }
    if (type !== "On") await this.machine.cutPower();
    if (type !== "ForceOff") this.#powerOn();
  }

  #powerOn(): void {
    const { BootSourceOverrideEnabled: override, BootSourceOverrideTarget: target } = this.#boot;
    if (override === "Once") this.#boot = { ...this.#boot, BootSourceOverrideEnabled: "Disabled" };
    this.machine.powerOn(override !== "Disabled" && target === "Cd" ? this.#cd?.kernelArguments : undefined);
  }
}
