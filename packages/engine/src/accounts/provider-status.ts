import {
  commonStatus,
  digest,
  type Hold,
  type HostProvider,
  type HostProviderStatus,
  holdEvent,
  type PinVerdict,
  recordFormat,
  requestEvent,
  type Summary,
  wallNow,
} from "@hostwright/core";
import { type Context, emit } from "../context.ts";
import type { ProviderController } from "../controllers/provider.ts";
import { unseenGraceMs } from "../tracked.ts";
import type { Link } from "./link.ts";
import type { ListingIndex } from "./listing-index.ts";
import { approval } from "./lookout.ts";
import { connecting, holdOf, orphansOf } from "./sight.ts";

const orphansListed = 1000;

/** Writes a HostProvider's status: its conditions, orphans, pin, hold and lock-out. */
export class ProviderStatus {
  readonly #context: Context;
  readonly #provider: ProviderController;

  constructor(context: Context, provider: ProviderController) {
    this.#context = context;
    this.#provider = provider;
  }

  with(changes: Partial<HostProviderStatus>): HostProviderStatus {
    return { observedGeneration: -1, ...this.#provider.status, format: recordFormat, ...changes };
  }

  /** @param index Set while the account is in sight. */
  report(summary: Summary, verdict: PinVerdict | undefined, index: ListingIndex | undefined): void {
    const { catalog, clock } = this.#context;
    const { stored } = this.#provider;
    const connected = summary.reason !== connecting.reason;
    const orphans = index && orphansOf(index, stored, catalog);
    const hold = holdOf(verdict);
    this.#recordHold(hold);
    const status = this.with({
      ...(connected && commonStatus(this.#shown(summary), summary, wallNow(clock))),
      ...(orphans && {
        orphanCount: orphans.length,
        orphans: orphans.length > 0 ? orphans.slice(0, orphansListed) : undefined,
      }),
      ...(verdict?.kind === "accepted" && { pinned: verdict.pin }),
      hold,
      lockout: this.#lockout(),
    });
    const passing = summary.severity === "unknown" && connected && stored.status?.conditions !== undefined;
    this.#provider.report(status, passing ? unseenGraceMs : 0);
  }

  /** A restart must not try a login that the vendor has locked out. */
  restoreLockout(link: Link): void {
    const lockout = this.#provider.status?.lockout;
    if (lockout?.credential === this.#lockoutKey()) link.account.lockOut(lockout.fault, lockout.until);
  }

  /** Puts into the history a hold that the status lacks yet, or the approval that ends the one which it has. */
  #recordHold(hold: Hold | undefined): void {
    const { stored, status } = this.#provider;
    const was = status?.hold;
    const request = stored.metadata.annotations?.[approval];
    if (hold && hold.id !== was?.id) emit(this.#context, stored, { ...holdEvent(hold, undefined), minor: true });
    if (was && !hold && request?.split(":")[0] === was.id)
      emit(this.#context, stored, requestEvent("approve", request, undefined, was));
  }

  /** A failure that passes before it is stored leaves no trace in the conditions. */
  #shown({ severity }: Summary): HostProvider {
    const { stored, current } = this.#provider;
    return severity === "ready" && stored.status?.conditions?.[0]?.status === "True" ? stored : current;
  }

  #lockoutKey(): string {
    return digest(this.#provider.stored.metadata.uid ?? "", this.#provider.link?.credential);
  }

  #lockout(): HostProviderStatus["lockout"] {
    const { provider, account } = this.#provider.link ?? {};
    if (!provider?.lockoutMs || account?.fault?.class !== "Credentials") return undefined;
    return { until: account.pausedUntil, credential: this.#lockoutKey(), fault: account.fault };
  }
}
