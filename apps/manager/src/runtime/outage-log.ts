import { type Clock, keyOf, type Ref, type Store } from "@hostwright/core";
import type { Report } from "@hostwright/engine";
import { describeFault, type Fault, faultClasses, retryPolicies, sentence } from "@hostwright/errors";
import { type Logger, logReport } from "./log.ts";
import { Outage } from "./outage.ts";

const passing: readonly string[] = faultClasses.filter((name) => retryPolicies[name].passes);

interface Subject extends Ref {
  readonly spec?: { readonly provider?: string; readonly template?: Pick<Subject, "spec"> };
}

function providerOf({ kind, metadata, spec }: Subject): string | undefined {
  return kind === "HostProvider" ? metadata.name : (spec?.template?.spec ?? spec)?.provider;
}

/**
 * Logs the engine's reports. A service that fails gets one warning and one line when it is back, and what each host
 * has to say of that goes to the debug level.
 */
export class OutageLog {
  readonly #log: Logger;
  readonly #clock: Clock;
  readonly #outages = new Map<string, Outage>();
  /** The reason that was last logged, for each object whose state an outage hides. */
  readonly #hidden = new Map<string, string | undefined>();
  /** The providers whose last request failed. */
  readonly #failing = new Set<string | undefined>();
  #ofStore: Outage | undefined;

  constructor(log: Logger, clock: Clock) {
    this.#log = log;
    this.#clock = clock;
  }

  take(report: Report): void {
    if (report.kind === "reply") this.#heard(report.provider, report.fault);
    else if (report.kind !== "state" || !this.#isClusterOutage(report))
      logReport(this.#log, report, this.#isEcho(report));
  }

  /** Call once the store has been read. Until then, its trouble ends the command with an error of its own. */
  follow(store: Pick<Store, "isCurrent">): void {
    this.#ofStore = this.#outageOf("Store", undefined, "The Kubernetes API", () => store.isCurrent());
  }

  /** Trouble with the cluster that holds the state. */
  storeFailed(cause: string): void {
    this.#log[this.#ofStore ? "debug" : "info"](cause);
    this.#ofStore?.failed(cause);
  }

  notified(problem: string | undefined): void {
    const outage = this.#outageOf("Notifications", undefined, "The receiver of notifications");
    if (problem === undefined) outage.answered();
    else outage.failed(problem);
  }

  stop(): void {
    this.#ofStore = undefined;
    for (const outage of this.#outages.values()) outage.stop();
  }

  /** One failure between successes, such as a connection that was reset, is no outage. */
  #heard(provider: string, fault: Fault | undefined): void {
    const outage = this.#outageOf("HostProvider", provider, "The provider");
    if (!fault) {
      this.#failing.delete(provider);
      outage.answered();
      return;
    }
    if (outage.isOn || this.#failing.has(provider) || fault.class === "RateLimited")
      outage.failed(describeFault(fault));
    this.#failing.add(provider);
  }

  /** A cluster that Hostwright builds is expected to be away now and then, and has states of its own for that. */
  #isClusterOutage({ about, was, reason, message }: Report & { kind: "state" }): boolean {
    if (about.kind !== "HostCluster") return false;
    const outage = this.#outageOf(about.kind, about.metadata.name, "The cluster");
    if (reason === "Watched") outage.answered();
    else if (reason === "Unreachable" && was === "Watched") outage.failed(message);
    else return false;
    return outage.isOn;
  }

  #isEcho(report: Report): boolean {
    if (report.kind !== "state" && report.kind !== "event") return false;
    const provider = providerOf(report.about);
    const during = this.#outages.get(`HostProvider/${provider}`)?.isOn === true;
    if (report.kind === "event") return during && passing.includes(report.event.fault?.class ?? "");
    const key = keyOf(report.about);
    if ((during || this.#failing.has(provider)) && passing.includes(report.reason)) {
      if (!this.#hidden.has(key)) this.#hidden.set(key, report.was);
      return true;
    }
    const unchanged = this.#hidden.get(key) === report.reason;
    this.#hidden.delete(key);
    return unchanged;
  }

  #outageOf(kind: string, name: string | undefined, subject: string, isWell?: () => boolean): Outage {
    const key = `${kind}/${name}`;
    const about = name === undefined ? {} : { kind, name };
    const outage =
      this.#outages.get(key) ??
      new Outage(this.#clock, {
        began: (cause) =>
          this.#log.warn({ ...about, reason: "Outage" }, `${subject} fails, and is tried again. ${sentence(cause)}`),
        ended: (lasted) =>
          this.#log.info({ ...about, reason: "OutageOver" }, `${subject} answers again, after ${lasted}.`),
        isWell,
      });
    this.#outages.set(key, outage);
    return outage;
  }
}
