import { type Clock, type Cluster, durationMs, type HostCluster, type Store, second, wallNow } from "@hostwright/core";
import type { Approver, Policy, RequestSource, Verdict } from "@hostwright/csr-approver";
import type { KubeApi } from "@hostwright/kube-watch";
import { type FactOrigins, hostFacts, mayActFor, nodeFacts } from "./host-facts.ts";
import type { Logger } from "./log.ts";

export interface WaitingCertificate {
  readonly cluster: string;
  /** The CertificateSigningRequest's name. */
  readonly name: string;
  readonly nodeName: string | undefined;
  readonly reason: string;
  /** When it was filed, in milliseconds since 1970. */
  readonly since: number;
}

export interface CertificateVerdict {
  readonly cluster: string;
  readonly verdict: Verdict;
}

export interface CertificateOptions {
  /** A function, since the engine is handed the means to start approvers. */
  readonly engine: () => FactOrigins["engine"];
  readonly store: Pick<Store, "isCurrent">;
  readonly clock: Clock;
  readonly log: Pick<Logger, "info" | "warn">;
}

type Requests = RequestSource & { isStarting?(): boolean };
type Stop = () => Promise<void>;

interface Running {
  readonly cluster: string;
  readonly approver: Approver;
  readonly requests: Requests;
}

const finishWithinMs = 3 * second;

function policyOf({ spec }: HostCluster): Partial<Policy> {
  const { serving, client, maxLifetime } = spec.certificates ?? {};
  const maxLifetimeSeconds = maxLifetime === undefined ? undefined : durationMs(maxLifetime, 0) / second;
  return { serving, client, maxLifetimeSeconds };
}

/** One approver of kubelets' certificate requests for each cluster, fed with what the engine knows. */
export class Certificates {
  readonly #options: CertificateOptions;
  readonly #running = new Set<Running>();
  readonly #listeners = new Set<(news: CertificateVerdict) => void>();

  constructor(options: CertificateOptions) {
    this.#options = options;
  }

  waiting(): WaitingCertificate[] {
    return [...this.#running].flatMap(({ cluster, approver }) =>
      approver.waiting().map(({ request: { name, createdAt }, verdict: { nodeName, reason } }) => ({
        cluster,
        name,
        nodeName,
        reason,
        since: createdAt,
      })),
    );
  }

  /** Hears each verdict that differs from its request's last. Returns a function that unsubscribes. */
  onVerdict(listener: (news: CertificateVerdict) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async serveCluster(hostCluster: HostCluster, api: KubeApi, cluster: Cluster): Promise<Stop> {
    const { kubernetesRequests } = await import("@hostwright/csr-approver");
    let told: string | undefined;
    // A cluster that cannot be reached says so in its status. Only a refusal needs a person.
    const onProblem = (message: string): void => {
      const level = /forbidden/i.test(message) ? "warn" : "info";
      if (message !== told) this.#options.log[level](aboutCluster(hostCluster), message);
      told = message;
    };
    return this.serve(hostCluster, kubernetesRequests(api, { onProblem }), cluster);
  }

  async serve(hostCluster: HostCluster, requests: Requests, cluster: Cluster): Promise<Stop> {
    const { startApprover } = await import("@hostwright/csr-approver");
    const { store, clock, log } = this.#options;
    const engine = this.#options.engine();
    const clusterName = hostCluster.metadata.name;
    const about = aboutCluster(hostCluster);
    const approver = startApprover({
      requests,
      hosts: hostFacts({ engine, store, clock, clusterName, cluster }),
      nodes: nodeFacts(cluster),
      policy: policyOf(hostCluster),
      mayAct: ({ name }) => mayActFor(engine.overview, name),
      onVerdict: (_request, verdict) => {
        for (const listener of this.#listeners) listener({ cluster: clusterName, verdict });
      },
      log: { info: (message) => log.info(about, message), warn: (message) => log.warn(about, message) },
      // It compares the time with the dates of requests.
      clock: { now: () => wallNow(clock), after: (ms, callback) => clock.after(ms, callback) },
    });
    const running = { cluster: clusterName, approver, requests };
    this.#running.add(running);
    return () => {
      this.#running.delete(running);
      return approver.stop();
    };
  }

  /** Gives the requests that exist a moment to be decided, since a `sync` can be over before they are listed. */
  async finish(): Promise<void> {
    const { clock } = this.#options;
    const deadline = clock.now() + finishWithinMs;
    const running = [...this.#running];
    while (running.some(({ requests }) => requests.isStarting?.()) && clock.now() < deadline)
      await new Promise<void>((resolve) => clock.after(10, resolve));
    await new Promise<unknown>((resolve) => {
      const cancel = clock.after(deadline - clock.now(), () => resolve(undefined));
      void Promise.all(running.map(({ approver }) => approver.idle()))
        .then(resolve)
        .then(cancel);
    });
  }
}

function aboutCluster({ kind, metadata }: HostCluster): object {
  return { kind, name: metadata.name, reason: "Certificate" };
}
