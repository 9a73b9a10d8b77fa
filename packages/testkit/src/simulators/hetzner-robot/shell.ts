import { type Hardware, type Mark, minute } from "@hostwright/core";
import type { InstalledSystem, RescueJob, RescueSystem, RobotDisk, RobotMachine } from "./machine.ts";

// These types match the provider's `Shell` by their structure alone: the testkit imports no provider.
interface Login {
  readonly host: string;
  readonly key: { readonly fingerprint: string };
}

interface PinnedLogin extends Login {
  readonly hostKey: string;
}

interface Install {
  readonly kind: "install";
  readonly root?: InstalledSystem["root"];
  readonly image: { readonly url: string };
  readonly method: { readonly kind: string; readonly config?: string };
  readonly seed: Readonly<Record<string, string>>;
}

type Job = (Install | { readonly kind: "wipe" }) & {
  readonly mark: Mark;
  readonly replaces: string | undefined;
  readonly disks: readonly { readonly id: string }[];
};

interface Inventory {
  hardware: Hardware;
  disks: (RobotDisk & { name: string; id: string })[];
}

type Sighting =
  | { kind: "silent" }
  | { kind: "rejected"; offeredKey: string }
  | {
      kind: "system";
      hostKey: string;
      mark?: Mark;
      root?: InstalledSystem["root"];
      cloudInit: InstalledSystem["cloudInit"];
      log: string;
      inventory: Inventory;
    }
  | ({ kind: "rescue"; hostKey: string; job?: RescueJob } & Inventory);

type Delivery = { kind: "done" } | { kind: "refused"; reason: string };

export type RobotMishap = "install" | "wipe" | "postInstall" | "cloudInit";

const jobMs = { install: 4 * minute, wipe: 3 * minute };
const hardware = { architecture: "x86_64", cpus: 16, memoryMiB: 64_000, firmware: "UEFI" } as const;

function refused(reason: string): Delivery {
  return { kind: "refused", reason };
}

/** The machines as they answer over SSH, in memory and on the simulator's clock. */
export class SimulatedShell {
  /** How many of the next jobs meet each mishap. */
  readonly mishaps = new Map<RobotMishap, number>();
  readonly #machineAt: (ip: string) => RobotMachine | undefined;
  readonly #now: () => number;
  #jobs = 0;

  constructor(machineAt: (ip: string) => RobotMachine | undefined, now: () => number) {
    this.#machineAt = machineAt;
    this.#now = now;
  }

  #strikes(mishap: RobotMishap): boolean {
    const left = this.mishaps.get(mishap) ?? 0;
    this.mishaps.set(mishap, left - 1);
    return left > 0;
  }

  #enter({ host, key, hostKey }: PinnedLogin): RobotMachine | undefined {
    const machine = this.#machineAt(host);
    const up = machine?.rescue ?? machine?.system;
    return up?.hostKey === hostKey && up.keys.includes(key.fingerprint) ? machine : undefined;
  }

  async survey({ host, key }: Login): Promise<Sighting> {
    const machine = this.#machineAt(host);
    const up = machine?.rescue ?? machine?.system;
    if (!machine || !up || machine.system?.raw) return { kind: "silent" };
    if (!up.keys.includes(key.fingerprint)) return { kind: "rejected", offeredKey: up.hostKey };
    const disks = machine.disks.map((disk, slot) => ({ ...disk, name: `/dev/nvme${slot}n1`, id: disk.wwn }));
    if (machine.system) {
      const { hostKey, mark, root, cloudInit, cloudInitError = "" } = machine.system;
      return {
        kind: "system",
        hostKey,
        mark,
        root,
        cloudInit,
        log: cloudInit === "failed" ? cloudInitError : "",
        inventory: { hardware, disks },
      };
    }
    const job = machine.rescue?.job;
    return { kind: "rescue", hostKey: up.hostKey, hardware, disks, job: job && { ...job } };
  }

  async start(login: PinnedLogin, job: Job): Promise<Delivery> {
    const machine = this.#enter(login);
    const rescue = machine?.rescue;
    if (!rescue) return refused("the pinned rescue system does not answer");
    if (rescue.job?.state === "running") return refused("another job is running");
    if (rescue.job?.id !== job.replaces) return refused("another job has run meanwhile");
    const report: RescueJob = {
      id: `${++this.#jobs}`,
      kind: job.kind,
      mark: job.mark,
      state: "running",
      log: "",
      systemKeys: [],
    };
    rescue.job = report;
    machine.log(job.kind, this.#now());
    machine.content = "partial";
    machine.installed = undefined;
    const failure = this.#failureOf(job);
    machine.later(this.#now(), jobMs[job.kind], () => {
      report.state = failure ? "failed" : "done";
      report.log = failure ?? "";
      if (!failure) report.systemKeys = this.#finish(machine, rescue, job);
    });
    return { kind: "done" };
  }

  #failureOf(job: Job): string | undefined {
    if (job.kind === "wipe") return this.#strikes("wipe") ? "blkdiscard: Input/output error" : undefined;
    if (job.image.url.includes("broken")) return "the image could not be downloaded: error 404";
    if (this.#strikes("install")) return "installimage ended with status 1";
    return this.#strikes("postInstall") ? "the post-install script failed" : undefined;
  }

  /** Returns the new system's host keys. */
  #finish(machine: RobotMachine, { keys }: RescueSystem, job: Job): string[] {
    const layout = job.kind === "install" ? (job.method.config ?? "") : "";
    const made = [...layout.matchAll(/^PART lvm (\S+)/gm)].map(([, name = ""]) => name);
    // An LVM layout removes the volume groups of every disk, but for those that match this pattern.
    const spared = new RegExp(made.length > 0 ? (/^PRESERVE_VG (\S+)/m.exec(layout)?.[1] ?? "^$") : "");
    for (const disk of machine.disks) {
      const written = job.disks.some(({ id }) => id === disk.wwn);
      if (written) disk.bootable = job.kind === "install";
      disk.volumeGroups = written ? made : disk.volumeGroups?.filter((name) => spared.test(name));
    }
    if (job.kind === "wipe") {
      machine.content = machine.disks.some(({ bootable }) => bootable) ? "partial" : "clean";
      return [];
    }
    const { config } = job.method;
    machine.content = "system";
    machine.installed = {
      hostKey: machine.newHostKey(),
      keys,
      hostname: /^HOSTNAME (.+)/m.exec(config ?? "")?.[1] ?? JSON.parse(job.seed["meta-data"] ?? "{}").hostname,
      mark: job.mark,
      root: job.root,
      image: job.image.url,
      userData: job.seed["user-data"],
      raw: config === undefined,
      cloudInit: "running",
      cloudInitError: this.#strikes("cloudInit") ? "cloud-init's status is error: scripts-user failed" : undefined,
    };
    return config === undefined ? [] : [machine.installed.hostKey];
  }

  async reboot(login: PinnedLogin): Promise<Delivery> {
    const machine = this.#enter(login);
    if (!machine) return refused("the pinned system does not answer");
    if (machine.rescue?.job?.state === "running") return refused("a job is running");
    machine.reboot("ssh", this.#now());
    return { kind: "done" };
  }

  /** Every port answers once a system has finished its first boot. */
  async knock({ host }: Pick<Login, "host">): Promise<boolean> {
    return this.#machineAt(host)?.system?.cloudInit === "done";
  }
}
