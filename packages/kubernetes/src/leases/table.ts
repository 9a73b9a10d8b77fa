import type { Clock } from "@hostwright/core";
import {
  hasStatus,
  type KubeApi,
  type KubeRequest,
  type KubeResult,
  type Watch,
  watchCollection,
} from "@hostwright/kube-watch";
import { namespacePath } from "../paths.ts";
import { type Lease, leaseLabel, objectPrefix } from "./lease.ts";

/** What this process has seen of a Lease. */
export interface Sighting {
  /** Undefined once it has been deleted. Its holder may not know that, so the term still runs. */
  readonly lease: Lease | undefined;
  readonly holder: string;
  /** On our own clock: when we first saw this version, plus its duration. */
  readonly expiresAt: number;
  /** Whether we saw it change. One that was there from the start may be left from long ago. */
  readonly renewed: boolean;
}

export interface TableOptions {
  readonly namespace: string;
  readonly clock: Clock;
  readonly timeoutMs: number;
  onChange(name: string): void;
  onProblem(message: string): void;
}

/** Hostwright's Leases in one namespace, by their short names. Every request is urgent. */
export class LeaseTable {
  readonly sightings = new Map<string, Sighting>();
  readonly watch: Watch<Lease>;
  readonly #api: KubeApi;
  readonly #path: string;
  readonly #timeoutMs: number;

  constructor(api: KubeApi, { namespace, clock, timeoutMs, onChange, onProblem }: TableOptions) {
    this.#api = api;
    this.#timeoutMs = timeoutMs;
    this.#path = `${namespacePath(namespace, "/apis/coordination.k8s.io/v1")}/leases`;
    const see = ({ metadata, spec }: Lease, lease: Lease | undefined, renewed: boolean): void => {
      const name = metadata.name.slice(objectPrefix.length);
      const expiresAt = clock.now() + (spec?.leaseDurationSeconds ?? 0) * 1000;
      this.sightings.set(name, { lease, holder: spec?.holderIdentity ?? "", expiresAt, renewed });
      onChange(name);
    };
    this.watch = watchCollection<Lease>(api, {
      path: this.#path,
      query: { labelSelector: leaseLabel },
      onPut: (lease, previous) => see(lease, lease, previous !== undefined),
      onRemove: (lease) => see(lease, undefined, false),
      onProblem: ({ message }) => onProblem(`cannot watch Leases: ${message}`),
    });
  }

  /** Compare-and-swap. After losing, it reads the winner's version, so that a silent watch cannot hold up the next try. */
  async write(lease: Lease): Promise<KubeResult<Lease>> {
    const exists = lease.metadata.resourceVersion !== undefined;
    const path = this.#pathOf(lease);
    const result = await this.#request({
      method: exists ? "PUT" : "POST",
      path: exists ? path : this.#path,
      body: lease,
    });
    const newest = hasStatus(result, 409) ? await this.#request({ path }) : result;
    if (newest.kind === "ok") this.watch.wrote(newest.body);
    else if (exists && hasStatus(newest, 404)) this.watch.wroteRemoval(lease);
    return result;
  }

  async remove(lease: Lease): Promise<KubeResult<unknown>> {
    const preconditions = { resourceVersion: lease.metadata.resourceVersion };
    const result = await this.#request({ method: "DELETE", path: this.#pathOf(lease), body: { preconditions } });
    if (result.kind === "ok" || hasStatus(result, 404)) this.watch.wroteRemoval(lease);
    return result;
  }

  #pathOf({ metadata }: Lease): string {
    return `${this.#path}/${encodeURIComponent(metadata.name)}`;
  }

  #request(request: KubeRequest): Promise<KubeResult<Lease>> {
    return this.#api.request({ ...request, urgent: true, timeoutMs: this.#timeoutMs });
  }
}
