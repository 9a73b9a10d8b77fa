import { type Allowance, hour } from "@hostwright/core";

/** The share of each allowance that is left to other tools. */
const reserve = 0.1;
/** The further share that writes leave, so that a burst of them cannot starve the listing. */
const listingShare = 0.05;

interface Meter {
  readonly perHour: number;
  /** What is left, as a share of the whole. */
  level(now: number): number;
  /** When `count` more requests can be made without going below this share. */
  affordableAt(count: number, floor: number, now: number): number;
  spend(now: number): void;
}

/** An allowance that the vendor reports in its headers and refills evenly. */
function refilling({ perHour, remaining }: Allowance, reportedAt: number): Meter {
  let spent = 0;
  const left = (now: number): number => Math.min(perHour, remaining + ((now - reportedAt) * perHour) / hour) - spent;
  return {
    perHour,
    level: (now) => left(now) / perHour,
    affordableAt: (count, floor, now) =>
      now + Math.ceil((Math.max(0, Math.round(floor * perHour) + count - left(now)) * hour) / perHour),
    spend: () => void spent++,
  };
}

/** A published limit with no headers. The vendor's window is unknown, so no hour at all may exceed it. */
function windowed(perHour: number): Meter {
  const times: number[] = [];
  const used = (now: number): number => {
    while ((times[0] ?? Infinity) <= now - hour) times.shift();
    return times.length;
  };
  return {
    perHour,
    level: (now) => 1 - used(now) / perHour,
    affordableAt(count, floor, now) {
      const excess = used(now) + count - Math.floor(perHour * (1 - floor));
      return excess <= 0 ? now : (times[excess - 1] ?? now) + hour;
    },
    spend: (now) => void times.push(now),
  };
}

/** One account's request allowances. A bucket with no known limit costs nothing. */
export class Budget {
  readonly #meters = new Map<string, Meter>();

  constructor(hourlyLimits: Readonly<Record<string, number>> = {}) {
    for (const [bucket, perHour] of Object.entries(hourlyLimits)) this.#meters.set(bucket, windowed(perHour));
  }

  report(allowance: Allowance, now: number): void {
    if (allowance.perHour > 0 && allowance.remaining >= 0)
      this.#meters.set(allowance.bucket ?? "", refilling(allowance, now));
  }

  affordableAt(bucket: string, count: number, write: boolean, now: number): number {
    return this.#meters.get(bucket)?.affordableAt(count, reserve + (write ? listingShare : 0), now) ?? now;
  }

  spend(bucket: string, now: number): void {
    this.#meters.get(bucket)?.spend(now);
  }

  /** How long after `count` requests the same again may follow, so that they use only this share of the allowance. */
  spacing(bucket: string, count: number, share: number): number {
    const perHour = this.#meters.get(bucket)?.perHour;
    return perHour ? (count * hour) / (perHour * share) : 0;
  }

  level(bucket: string, now: number): number {
    return this.#meters.get(bucket)?.level(now) ?? 1;
  }

  allowances(now: number): Allowance[] {
    return [...this.#meters].map(([bucket, meter]) => ({
      bucket,
      perHour: meter.perHour,
      remaining: Math.floor(meter.level(now) * meter.perHour),
    }));
  }
}
