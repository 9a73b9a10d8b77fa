import { boundProvider, holderOf, isObjectResource, type Ref } from "@hostwright/core";
import type { Report } from "@hostwright/engine";
import { faultClasses } from "@hostwright/errors";
import { Counter, Gauge, Registry } from "prom-client";
import { type GaugeName, gauges, type Measured, measure } from "./gauges.ts";

/** Counts what the engine reports. The gauges are worked out at each scrape, so an idle manager does nothing. */
export class Metrics {
  readonly #registry = new Registry();
  readonly contentType = this.#registry.contentType;
  readonly #faults = this.#counter("faults", "Failures, by their class.", "provider", "class");
  readonly #warnings = this.#counter("warnings", "Warning events, by their reason.", "provider", "reason");
  readonly #actions = this.#counter("actions", "Actions tried on hosts.", "provider", "action", "outcome");
  readonly #requests = this.#counter("provider_requests", "Requests sent to a provider.", "provider", "access");
  readonly #verdicts = this.#counter("csr_verdicts", "Verdicts on kubelet certificate requests.", "cluster", "verdict");
  readonly #notifications = this.#counter("notifications", "Attempts to deliver a notification.", "outcome");
  readonly #defects = this.#counter("defects", "Internal errors in Hostwright or in a provider's code.");
  readonly #gauges = Object.fromEntries(
    Object.entries(gauges).map(([name, [help, ...labelNames]]) => [
      name,
      new Gauge({ name: `hostwright_${name}`, help, labelNames, registers: [this.#registry] }),
    ]),
  ) as Record<GaugeName, Gauge>;
  #measured: Measured | undefined;

  constructor() {
    measureProcess(this.#registry);
  }

  /** Until this is called there are only counters and the process's own figures. */
  watch(measured: Measured): void {
    this.#measured = measured;
    measured.certificates.onVerdict(({ cluster, verdict }) => this.#verdicts.inc({ cluster, verdict: verdict.kind }));
  }

  count(report: Report): void {
    if (report.kind === "request") {
      this.#requests.inc({ provider: report.provider, access: report.write ? "write" : "read" });
    } else if (report.kind === "action") {
      this.#actions.inc({ provider: report.provider, action: report.action, outcome: report.outcome });
    } else if (report.kind === "defect") {
      this.#defects.inc();
    } else if (report.kind === "event") {
      const { type, minor, reason, fault } = report.event;
      if (fault) this.#faults.inc({ provider: this.#providerOf(report.about), class: fault.class });
      if (type === "Warning" && !minor) this.#warnings.inc({ provider: this.#providerOf(report.about), reason });
    }
  }

  countNotification(delivered: boolean): void {
    this.#notifications.inc({ outcome: delivered ? "delivered" : "failed" });
  }

  /** In Prometheus's text format. */
  scrape(): Promise<string> {
    // `reset` would leave a gauge without labels at 0, which means trouble; one that is not measured is absent.
    for (const gauge of Object.values(this.#gauges)) {
      gauge.reset();
      gauge.remove({});
    }
    if (this.#measured) {
      measure(this.#measured, (name, value, ...labels) => this.#gauges[name].labels(...labels).inc(Number(value)));
      this.#startAtZero(this.#measured);
    }
    return this.#registry.metrics();
  }

  /** `increase()` misses the event with which a series first appears. */
  #startAtZero({ overview }: Measured): void {
    for (const { resource } of overview.others()) {
      const { name } = resource.metadata;
      if (resource.kind === "HostCluster") this.#verdicts.inc({ cluster: name, verdict: "deny" }, 0);
      if (resource.kind !== "HostProvider") continue;
      for (const faultClass of faultClasses) this.#faults.inc({ provider: name, class: faultClass }, 0);
      this.#warnings.inc({ provider: name, reason: "DisksNotWiped" }, 0);
    }
  }

  #providerOf({ kind, metadata: { name } }: Ref): string {
    const overview = this.#measured?.overview;
    if (kind === "HostProvider") return name;
    if (kind === "Host") {
      const view = overview?.host(name);
      return view ? boundProvider(view.host) : "";
    }
    const other = overview?.others().find(({ resource }) => resource.kind === kind && resource.metadata.name === name);
    if (other && isObjectResource(other.resource)) return holderOf(other.resource);
    return other?.resource.kind === "HostPool" ? other.resource.spec.template.spec.provider : "";
  }

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `hostwright_${name}_total`, help, labelNames, registers: [this.#registry] });
  }
}

/** prom-client's default metrics sample the event loop a hundred times a second, so these are read on demand. */
function measureProcess(registry: Registry): void {
  const registers = [registry];
  new Gauge({ name: "process_start_time_seconds", help: "When the process started, in Unix time.", registers }).set(
    Math.round(performance.timeOrigin / 1000),
  );
  new Gauge({
    name: "process_resident_memory_bytes",
    help: "Resident memory.",
    registers,
    collect() {
      this.set(process.memoryUsage.rss());
    },
  });
  new Counter({
    name: "process_cpu_seconds_total",
    help: "User and system CPU time.",
    registers,
    collect() {
      const { user, system } = process.cpuUsage();
      this.reset();
      this.inc((user + system) / 1e6);
    },
  });
}
