import { type Clock, minute } from "@hostwright/core";
import type { Device } from "./devices.ts";

/** The longest that a device is taken to keep its old state after a request. */
const lagMs = minute;

/**
 * Equinix gives no task to follow, and a device still reads as it was just after a request is accepted. Until its
 * state moves, it must not pass for settled: a reinstall would seem to have finished before it began.
 */
export class Transitions {
  readonly #clock: Clock;
  readonly #expected = new Map<
    string,
    { readonly from: string; readonly as: Device["state"]; readonly until: number }
  >();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  expect({ id, status }: Device, as: "busy" | "deleting"): void {
    const now = this.#clock.now();
    // Entries are in order of time, so the lapsed ones are at the front.
    for (const [other, { until }] of this.#expected) {
      if (until > now) break;
      this.#expected.delete(other);
    }
    this.#expected.delete(id);
    this.#expected.set(id, { from: status, as, until: now + lagMs });
  }

  qualify(device: Device): Device {
    const expected = this.#expected.get(device.id);
    if (!expected) return device;
    if (device.status === expected.from && this.#clock.now() < expected.until) {
      return { ...device, state: expected.as, fault: undefined };
    }
    this.#expected.delete(device.id);
    return device;
  }
}
