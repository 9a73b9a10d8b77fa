import type { Disk, Fence, Hardware, Mark } from "@hostwright/core";

export interface SshKey {
  readonly privateKey: string;
  /** As in authorized_keys. */
  readonly publicKey: string;
  /** MD5 in colon hex, by which Robot knows it. */
  readonly fingerprint: string;
}

export interface Login {
  readonly host: string;
  readonly port: number;
  readonly key: SshKey;
  readonly timeoutMs: number;
  /** Asked just before a script is sent. */
  readonly fence?: Fence;
}

/** Nothing is sent unless the machine proves that it holds `hostKey`, a SHA-256 fingerprint. */
export interface PinnedLogin extends Login {
  readonly hostKey: string;
}

export interface SeenDisk extends Disk {
  /** The device's path, which holds for this boot only. */
  readonly name: string;
  /** Its WWN, or else its serial number. */
  readonly id: string;
  readonly bootable: boolean;
  readonly failing: boolean;
  /** The LVM volume groups that lie on it. */
  readonly volumeGroups?: readonly string[];
}

/** The disks that were installed on, and a digest of the hints that chose them. */
export interface Pin {
  readonly hints: string;
  readonly disks: readonly string[];
}

/** The last job of this boot of the rescue system. */
export interface JobReport {
  /** Differs for each start, even under one token. */
  readonly id: string;
  readonly kind: "install" | "wipe";
  readonly mark: Mark;
  readonly state: "running" | "done" | "failed";
  /** The end of a failed job's output. */
  readonly log: string;
  /** The host keys of the system that it installed. */
  readonly systemKeys: readonly string[];
}

export interface Inventory {
  readonly hardware: Omit<Hardware, "disks">;
  readonly disks: readonly SeenDisk[];
}

export interface RescueSighting extends Inventory {
  readonly kind: "rescue";
  readonly hostKey: string;
  readonly job?: JobReport;
}

export interface SystemSighting {
  readonly kind: "system";
  readonly hostKey: string;
  /** From the file that a finished install leaves. */
  readonly mark?: Mark;
  readonly root?: Pin;
  readonly cloudInit: "running" | "done" | "failed";
  /** What cloud-init said, if it failed. */
  readonly log: string;
  readonly inventory?: Inventory;
}

export type Sighting =
  | RescueSighting
  | SystemSighting
  | { readonly kind: "silent" }
  /** An SSH server answered, and would not let us in. */
  | { readonly kind: "rejected"; readonly offeredKey?: string };

interface CommonJob {
  readonly mark: Mark;
  /** The id of the job that the survey showed. If the machine has another by now, nothing starts. */
  readonly replaces: string | undefined;
  readonly disks: readonly Pick<SeenDisk, "name" | "id">[];
}

export interface InstallJob extends CommonJob {
  readonly kind: "install";
  /** It is left beside the mark, so that it outlasts the state. */
  readonly root?: Pin;
  readonly image: { readonly url: string; readonly checksum?: string };
  readonly method:
    | {
        readonly kind: "installimage";
        readonly config: string;
        /** The names of those that the config makes. */
        readonly volumeGroups: readonly string[];
        readonly postInstall?: string;
      }
    | { readonly kind: "nocloud" | "ignition" };
  /** By NoCloud's file names. Empty where the host has no boot data. */
  readonly seed: Readonly<Record<string, string>>;
}

export interface WipeJob extends CommonJob {
  readonly kind: "wipe";
  readonly method: "zero" | "quick";
}

export type Job = InstallJob | WipeJob;

export type Delivery =
  | { readonly kind: "done" }
  /** It had no effect: the machine was not reached, was not the pinned one, or declined. */
  | { readonly kind: "refused"; readonly reason: string }
  | { readonly kind: "unknown"; readonly reason: string };

/** Everything that is done to a machine itself. No method rejects. */
export interface Shell {
  /** Changes nothing and tells no secret, so it takes any host key and says which it met. */
  survey(login: Login): Promise<Sighting>;
  /** Starts a job that outlives the connection. Only one runs at a time. */
  start(login: PinnedLogin, job: Job): Promise<Delivery>;
  /** Declines while a job runs. */
  reboot(login: PinnedLogin): Promise<Delivery>;
  /** Whether the port accepts a TCP connection. */
  knock(address: Omit<Login, "key">): Promise<boolean>;
}
