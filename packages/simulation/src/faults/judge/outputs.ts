import { conditionOf, type Resource } from "@hostwright/core";
import { bmcPassword } from "../repository.ts";
import type { Case } from "./case.ts";

/** What Hostwright says and sends: statuses, events, logs and requests. */
export class Outputs {
  /** Whether a vendor has been made to throttle. */
  throttled = false;
  readonly #c: Case;
  readonly #statuses = new Set<unknown>();
  readonly #secrets = new Set([bmcPassword]);

  constructor(c: Case) {
    this.#c = c;
    void c.world.store.subscribe(({ kind, resource }) => kind === "put" && this.#stored(resource));
    c.world.secrets.subscribe(() => this.rememberSecrets());
    this.rememberSecrets();
  }

  rememberSecrets(): void {
    const { world, account } = this.#c;
    const secret = world.secrets.get(account.name) ?? {};
    const inClouds = /secret: (\S+)/.exec(secret["clouds.yaml"] ?? "")?.[1];
    const joins = [...world.cluster.tokens.values()].map(({ token }) => token.slice(7));
    for (const value of [secret.token, secret.password, secret.sshPrivateKey?.split("\n")[1], inClouds, ...joins]) {
      if (value) this.#secrets.add(value.trim());
    }
  }

  finish(): void {
    const { world, find } = this.#c;
    const reports = world.reports.map((report) => ({ ...report, about: undefined }));
    const output = JSON.stringify([[...this.#statuses], world.store.events, reports]);
    if ([...this.#secrets].some((secret) => output.includes(secret))) {
      find("secrecy", "a secret is in a status, an event or the log");
    }
    for (const report of world.reports)
      if (report.kind === "defect") find("defect", `${(report.error as Error).stack}`);
    const refused = world.network.count(({ exchange }) => {
      const response = exchange?.kind === "answered" ? exchange.response : undefined;
      return response?.status === 429 || (response?.status === 403 && response.body.includes("RATE_LIMIT"));
    });
    if (refused > 0 && !this.throttled) find("politeness", "the vendor has throttled us");
  }

  /** Whatever became of its name or its record, a Host knows its own server by the mark. */
  #conflict(name: string, message: string): void {
    const { systems, wishes, find } = this.#c;
    const own = systems.all.find(({ host, vanished }) => host === wishes.firstName(name) && !vanished)?.server;
    if (own?.mark && message.startsWith(`Server ${own.id} `) && message.includes("adopt.serverId"))
      find("status", `${name} does not know its own server: ${message}`);
  }

  /** A status that a backup brings back has been judged in its day. */
  #stored({ kind, metadata: { name }, status }: Resource): void {
    if (this.#statuses.has(status)) return;
    this.#statuses.add(status);
    const { account, find } = this.#c;
    const ready = conditionOf(status, "Ready");
    if (kind === "Host" && ready?.reason === "Conflict") this.#conflict(name, ready.message);
    if (ready?.status !== "True") return;
    if (conditionOf(status, "Stalled") || conditionOf(status, "Reconciling")) {
      find("status", `${name} is Ready and not at rest`);
    }
    const host = kind === "Host" ? this.#c.world.host(name)?.status : undefined;
    if (host?.phase !== "Available") return;
    const server = account.simulator.servers().find(({ id }) => id === host.serverId);
    if (server && server.disks !== "clean") find("status", `${name} is offered with disks that are ${server.disks}`);
  }
}
