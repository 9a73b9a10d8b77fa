import { createHash } from "node:crypto";
import { type Mark, minute } from "@hostwright/core";
import type { Agenda } from "../agenda.ts";
import type { Deed, TrueServer } from "../simulator.ts";

/** What the machines of one simulator share. */
export interface Site {
  readonly agenda: Agenda;
  readonly deeds: Deed[];
  instant: boolean;
}

export interface RobotDisk {
  readonly wwn: string;
  readonly model: string;
  readonly sizeBytes: number;
  readonly rotational: boolean;
  bootable: boolean;
  failing: boolean;
  volumeGroups?: string[];
}

export interface InstalledSystem {
  hostKey: string;
  /** The MD5 fingerprints of the keys that root may log in with. */
  readonly keys: readonly string[];
  readonly hostname?: string;
  readonly mark?: Mark;
  readonly root?: { readonly hints: string; readonly disks: readonly string[] };
  readonly image?: string;
  readonly userData?: string;
  /** A raw image has no SSH server. */
  readonly raw?: boolean;
  cloudInit: "running" | "done" | "failed";
  readonly cloudInitError?: string;
}

export interface RescueJob {
  readonly id: string;
  readonly kind: "install" | "wipe";
  readonly mark: Mark;
  state: "running" | "done" | "failed";
  log: string;
  systemKeys: string[];
}

export interface RescueSystem {
  hostKey: string;
  readonly keys: readonly string[];
  job?: RescueJob;
}

export type RebootWay = "ssh" | "sw" | "hw";

const bootMs = 2 * minute;
const cloudInitMs = minute;

function diskOf(serverNumber: number, slot: number): RobotDisk {
  const wwn = `eui.${serverNumber.toString(16).padStart(14, "0")}0${slot}`;
  return {
    wwn,
    model: "SAMSUNG MZVL2512",
    sizeBytes: 512_110_190_592,
    rotational: false,
    bootable: true,
    failing: false,
  };
}

/** One dedicated server: what Robot records of it, and what it is really doing. */
export class RobotMachine {
  readonly number: number;
  ip: string;
  name = "";
  status = "ready";
  listed = true;
  cancelled = false;
  /** Robot reads the power state only of servers that offer `power`. */
  resets: readonly string[] = ["power", "power_long", "hw", "man"];
  /** These reboots leave the machine hung. */
  hangsOn: readonly RebootWay[] = [];
  /** False for firmware that goes straight to the disk, so that the rescue system never comes up. */
  bootsFromNetwork = true;
  activation: { readonly keys: readonly string[]; readonly until: number } | undefined;
  powered = false;
  readonly disks: RobotDisk[];
  content: TrueServer["disks"] = "system";
  installed: InstalledSystem | undefined;
  /** What is up, if anything. */
  rescue: RescueSystem | undefined;
  system: InstalledSystem | undefined;
  readonly #site: Site;
  #boots = 0;
  #keys = 0;

  constructor(site: Site, serverNumber: number, ip: string) {
    this.#site = site;
    this.number = serverNumber;
    this.ip = ip;
    this.disks = [diskOf(serverNumber, 0), diskOf(serverNumber, 1)];
    this.installed = { hostKey: this.newHostKey(), keys: [], cloudInit: "done" };
  }

  newHostKey(): string {
    return `SHA256:${createHash("sha256")
      .update(`${this.number}/${this.#keys++}`)
      .digest("base64")
      .slice(0, 43)}`;
  }

  /** The mark in the installed system counts while Robot's name for the server is that system's. */
  truth(): TrueServer {
    const { hostname, mark, image, userData } = this.installed ?? {};
    const named = hostname === this.name && { mark };
    return {
      id: `${this.number}`,
      name: this.name,
      powered: this.powered,
      systemDown: this.powered && !this.system,
      bootsRescue: this.activation !== undefined,
      disks: this.content,
      image,
      userData,
      ...named,
    };
  }

  log(kind: Deed["kind"], at: number): void {
    this.#site.deeds.push({ at, kind, serverId: `${this.number}`, server: this.truth() });
  }

  /** Unless the machine goes down first. */
  later(now: number, ms: number, happen: (at: number) => void): void {
    const boot = this.#boots;
    const at = now + (this.#site.instant ? 0 : ms);
    this.#site.agenda.add(at, () => boot === this.#boots && happen(at));
  }

  #goDown(): void {
    this.#boots++;
    this.rescue = undefined;
    this.system = undefined;
  }

  #comeUp(now: number): void {
    const { activation, installed } = this;
    if (activation && now < activation.until && this.bootsFromNetwork) {
      this.activation = undefined;
      this.rescue = { hostKey: this.newHostKey(), keys: activation.keys };
      return;
    }
    this.system = installed;
    if (installed?.cloudInit !== "running") return;
    this.later(now, cloudInitMs, () => {
      installed.cloudInit = installed.cloudInitError ? "failed" : "done";
    });
  }

  setPower(on: boolean, now: number): void {
    if (on === this.powered) return;
    this.#goDown();
    this.powered = on;
    if (on) this.later(now, bootMs, (at) => this.#comeUp(at));
  }

  /** Ctrl-Alt-Del needs a kernel to hear it, and no reset starts a machine that is off. */
  reboot(way: RebootWay, now: number): void {
    this.log("reset", now);
    if (!this.powered || (way === "sw" && !this.rescue && !this.system)) return;
    this.#goDown();
    if (!this.hangsOn.includes(way)) this.later(now, bootMs, (at) => this.#comeUp(at));
  }
}
