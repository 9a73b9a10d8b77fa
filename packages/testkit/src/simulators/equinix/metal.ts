import { type Clock, decodeMark, second } from "@hostwright/core";
import { Agenda } from "../agenda.ts";
import type { Deed, TrueServer } from "../simulator.ts";

export const plans = ["c3.small.x86", "c3.medium.x86", "m3.small.x86", "m3.large.x86"];
export const metros = ["da", "sv", "ny", "am", "fr"];
/** It can be chosen, and every install of it fails. */
export const brokenSystem = "broken";
export const systems = ["ubuntu_24_04", "ubuntu_22_04", "debian_12", "custom_ipxe", brokenSystem];

/** Thrown by a route, and answered as Equinix's error body. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function refuse(status: number, message: string): never {
  throw new Refusal(status, message);
}

export interface Reservation {
  readonly id: string;
  readonly plan: string;
  readonly metro: string;
  provisionable: boolean;
}

/** The fields that a PUT can change, by their names in the API. */
export interface Settings {
  hostname: string;
  tags: string[];
  locked: boolean;
  always_pxe: boolean;
  billing_cycle: string;
  description?: string;
  userdata?: string;
  ipxe_script_url?: string;
}

export interface Device {
  readonly id: string;
  /** Makes its addresses. */
  readonly serial: number;
  readonly project: Project;
  readonly createdAt: number;
  readonly plan: string;
  readonly metro: string;
  readonly reservation?: Reservation;
  readonly sshKeyIds: readonly string[];
  readonly addresses: readonly { readonly address_family: number; readonly public: boolean }[];
  readonly settings: Settings;
  system: string;
  /** What the present system was given. */
  bootedWith?: string;
  state: string;
  shownState?: string;
  /** What it is about to do, while its state does not show that yet. */
  starting?: string;
  listed: boolean;
  disks: TrueServer["disks"];
}

export class Project {
  readonly id: string;
  readonly devices = new Map<string, Device>();
  readonly reservations: Reservation[] = [];
  readonly sshKeys: { readonly id: string; readonly label: string }[] = [];
  /** Kept between the pages of a listing. Whatever changes the list clears it. */
  listing: Device[] | undefined;

  constructor(id: string) {
    this.id = id;
  }
}

export function truthOf({ id, settings, state, disks, system, bootedWith }: Device): TrueServer {
  const pairs = settings.tags.map((tag) => tag.split("="));
  const mark = decodeMark(Object.fromEntries(pairs), "hostwright.dev/");
  const powered = state === "active" || state === "powering_off";
  return { id, name: settings.hostname, mark, powered, disks, image: system, userData: bootedWith };
}

/** The state behind the API, and the passing of time in it. */
export class Metal {
  readonly clock: Clock;
  readonly agenda = new Agenda();
  readonly projects: { readonly ours: Project; readonly other: Project };
  readonly deeds: Deed[] = [];
  /** Devices that answer 403, as those do that Equinix has taken back. */
  readonly withdrawn = new Set<string>();
  /** Each as "c3.small.x86 in da". */
  readonly soldOut = new Set<string>();
  failingInstalls = 0;
  listingLagMs = 0;
  serial = 0;
  instant: boolean;
  readonly #random: () => number;

  constructor(clock: Clock, instant: boolean, random: () => number) {
    this.clock = clock;
    this.instant = instant;
    this.#random = random;
    this.projects = { ours: new Project(this.newId()), other: new Project(this.newId()) };
  }

  newId(): string {
    const serial = (++this.serial).toString(16).padStart(12, "0");
    return `xxxxxxxx-xxxx-4xxx-8xxx-${serial}`.replace(/x/g, () => Math.floor(this.#random() * 16).toString(16));
  }

  later(seconds: number, happen: (at: number) => void, from: number = this.clock.now()): void {
    this.agenda.add(from + (this.instant ? 0 : seconds * second), happen);
  }

  record(kind: Deed["kind"], device: Device): void {
    this.deeds.push({ at: this.clock.now(), kind, serverId: device.id, server: truthOf(device) });
  }

  remove(device: Device, at: number = this.clock.now()): void {
    if (!device.project.devices.delete(device.id)) return;
    device.project.listing = undefined;
    const { reservation } = device;
    // Reserved hardware is wiped before it can be used again.
    if (reservation) this.later(600, () => Object.assign(reservation, { provisionable: true }), at);
  }

  withdraw(device: Device): void {
    this.remove(device);
    this.withdrawn.add(device.id);
  }

  /** Ends an install after this long, or calls `fail` then. */
  install(device: Device, system: string, seconds: number, fail: () => void): void {
    const fails = system === brokenSystem || this.failingInstalls > 0;
    this.failingInstalls = Math.max(0, this.failingInstalls - 1);
    const bootedWith = device.settings.userdata;
    device.disks = "partial";
    this.later(
      seconds,
      fails ? fail : () => Object.assign(device, { state: "active", disks: "system", system, bootedWith }),
    );
  }
}
