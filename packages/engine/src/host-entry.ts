import {
  type Circumstances,
  emptyRecord,
  type Grants,
  type Host,
  type HostRecord,
  type HostStatus,
  type Purpose,
  type Standing,
} from "@hostwright/core";
import type { Alarm } from "./alarm.ts";
import { Tracked } from "./tracked.ts";

/** A Host, and what the engine holds about it in memory only. */
export class HostEntry extends Tracked<Host> {
  /** Of the last decision. Undefined until this engine has made one. */
  standing: Standing | undefined;
  purpose: Purpose | undefined;
  needs: "permit" | "slot" | "leave" | undefined;
  /** An action is under way, so nothing is decided. */
  busy = false;
  /** Its last action shows only in a listing with at least this number. */
  awaitsListing = 0;
  obstacle: Circumstances["obstacle"];
  permit: Grants["permit"];
  alarm: Alarm | undefined;
  /** The status of its former self, which holds more than the mark does. Kept until its own is stored. */
  inheritance: HostStatus | undefined;
  /** The keys under which the catalog has filed it. */
  identities: readonly string[] = [];
  secretNames: readonly string[] = [];
  filedPool: string | undefined;
  filedCluster: string | undefined;
  removed = false;

  get record(): HostRecord {
    return this.status?.record ?? emptyRecord;
  }

  get providerName(): string {
    return this.record.bound?.provider ?? this.stored.spec.provider;
  }
}
