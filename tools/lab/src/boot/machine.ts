import { type ChildProcess, execFileSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import type { Sandbox } from "../process.ts";
import { built, inController } from "./build.ts";
import { Disk } from "./disk.ts";
import { Firmware } from "./firmware.ts";

const ovmf = "/usr/share/OVMF";

function diskArguments({ file, model: { serial, wwn, rotational } }: Disk): string[] {
  return [
    ...["-drive", `if=none,id=${serial},file=${file},format=raw,cache=unsafe,discard=unmap,detect-zeroes=unmap`],
    ...["-device", `scsi-hd,drive=${serial},serial=${serial},wwn=${wwn},rotation_rate=${rotational ? 7200 : 1}`],
  ];
}

/** A UEFI machine with two SCSI disks, under QEMU's software emulation. */
export class Machine {
  readonly name: string;
  readonly mac: string;
  /** The agent takes it by itself. An installed system needs it in its network data. */
  readonly address: string;
  readonly hdd: Disk;
  readonly ssd: Disk;
  readonly firmware = new Firmware();
  /** Each start and each cut of its power, and each press of its power button. */
  readonly events: ("agent" | "disk" | "cut" | "button")[] = [];
  readonly #sandbox: Sandbox;
  #qemu: ChildProcess | undefined;

  constructor(sandbox: Sandbox, number: number) {
    const byte = number.toString(16).padStart(2, "0");
    this.name = `m${number}`;
    this.mac = `52:54:00:00:00:${byte}`;
    this.address = `192.0.2.${100 + number}`;
    const disk = (letter: string, gibibytes: number, rotational: boolean): Disk => {
      const serial = `${this.name}-${letter}`.toUpperCase();
      return new Disk(sandbox.dir, { serial, wwn: `0x5000c5000000${byte}0${letter}`, gibibytes, rotational });
    };
    this.hdd = disk("a", 8, true);
    this.ssd = disk("b", 5, false);
    this.#sandbox = sandbox;
    copyFileSync(join(built, "controller", ovmf, "OVMF_VARS_4M.fd"), join(sandbox.dir, `${this.name}.nvram`));
    execFileSync("ip", ["tuntap", "add", this.name, "mode", "tap"]);
    execFileSync("ip", ["link", "set", this.name, "master", "rack", "up"]);
  }

  get isOn(): boolean {
    return this.#qemu !== undefined;
  }

  console(): string {
    return this.#sandbox.log(this.name);
  }

  /** Boots the agent with these kernel arguments or, without any, whatever the disks hold. */
  powerOn(agentArguments?: string): void {
    if (this.#qemu) return;
    this.events.push(agentArguments ? "agent" : "disk");
    const kernel = agentArguments && [
      "-kernel",
      join(built, "vmlinuz"),
      "-initrd",
      join(built, "initrd"),
      "-append",
      agentArguments,
    ];
    const command = inController(
      [built],
      ["qemu-system-x86_64", ...this.#hardware(), ...this.firmware.start(), ...(kernel || [])],
    );
    this.#qemu = this.#sandbox.start(`${this.name}-qemu`, ...command);
    this.#qemu.once("exit", () => {
      this.#qemu = undefined;
    });
  }

  async cutPower(): Promise<void> {
    if (!this.#qemu) return;
    this.events.push("cut");
    this.#qemu.kill("SIGKILL");
    await once(this.#qemu, "exit");
  }

  /** Resolves if and when the system has shut down. */
  async pressButton(): Promise<void> {
    if (!this.#qemu) return;
    this.events.push("button");
    const ended = once(this.#qemu, "exit");
    connect(join(this.#sandbox.dir, `${this.name}.monitor`))
      .on("error", () => {})
      .end("system_powerdown\n")
      .resume();
    await ended;
  }

  /** Frees its name on the network for the next rack. */
  unplug(): void {
    execFileSync("ip", ["link", "delete", this.name]);
  }

  #hardware(): string[] {
    const { name, mac } = this;
    // The firmware would otherwise try the network for minutes before it looked at a disk.
    const noNetworkBoot = ["IPv4PXE", "IPv6PXE", "IPv4", "IPv6"].map(
      (kind) => `name=opt/org.tianocore/${kind}Support,string=n`,
    );
    return [
      ...["-machine", "q35,accel=tcg", "-m", "1536", "-nodefaults", "-display", "none"],
      // The default lacks instructions that Debian's programs need, and `max` is slow to emulate.
      ...["-cpu", "qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+rdrand"],
      ...["-chardev", `file,id=console,path=${name}.log,append=on`, "-serial", "chardev:console"],
      ...["-monitor", `unix:${name}.monitor,server=on,wait=off`],
      ...["-drive", `if=pflash,format=raw,readonly=on,file=${ovmf}/OVMF_CODE_4M.fd`],
      ...["-drive", `if=pflash,format=raw,file=${name}.nvram`],
      ...noNetworkBoot.flatMap((setting) => ["-fw_cfg", setting]),
      ...["-netdev", `tap,id=rack,ifname=${name},script=no,downscript=no`],
      ...["-device", `virtio-net-pci,netdev=rack,mac=${mac},romfile=`, "-device", "virtio-scsi-pci"],
      ...[this.hdd, this.ssd].flatMap(diskArguments),
      ...[
        "-drive",
        `if=none,id=cd,file=${join(built, "system.img")},format=raw,readonly=on`,
        "-device",
        "scsi-cd,drive=cd",
      ],
    ];
  }
}
