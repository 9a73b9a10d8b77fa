import {
  clientSigner,
  defaultPolicy,
  type HostFacts,
  type HostSource,
  type NodeSource,
  type ParsedRequest,
  type Policy,
  type SigningRequest,
  servingSigner,
} from "./facts.ts";
import { FairQueue } from "./fair-queue.ts";
import { wait } from "./finding.ts";
import { Ledger } from "./ledger.ts";
import { loadPkcs10, parseRequest } from "./pem.ts";
import type { RequestSource } from "./request-source.ts";
import { decide, decidesSigner, type Verdict } from "./verdict.ts";

export interface Log {
  info(message: string): void;
  warn(message: string): void;
}

export interface Clock {
  now(): number;
  /** Calls back once. Returns a function that cancels it. */
  after(ms: number, callback: () => void): () => void;
}

export interface ApproverOptions {
  readonly requests: RequestSource;
  readonly hosts: HostSource;
  readonly nodes: NodeSource;
  readonly policy?: Partial<Policy>;
  /** Asked just before each write. When its answer may have changed, call `reconsider`. */
  readonly mayAct?: (host: HostFacts) => boolean;
  /** Hears each verdict that differs from the request's last; approvals and denials once they are written. */
  readonly onVerdict?: (request: SigningRequest, verdict: Verdict) => void;
  /** Only denials and failed writes are warnings. */
  readonly log?: Log;
  readonly clock?: Clock;
}

export interface WaitingRequest {
  readonly request: SigningRequest;
  readonly verdict: Verdict;
}

export interface Approver {
  /** The requests that wait, with their reasons. */
  waiting(): WaitingRequest[];
  /** Decides the pending requests of this Node, or of all, again. */
  reconsider(nodeName?: string): void;
  /** Resolves when nothing is queued or being written. */
  idle(): Promise<void>;
  /** Resolves when the writes under way have ended. */
  stop(): Promise<void>;
}

interface Pending {
  readonly request: SigningRequest;
  parsed?: ParsedRequest;
  nodeName?: string;
  reported?: Verdict;
  failures: number;
  cancelTimer?: () => void;
}

const concurrency = 16;
const firstRetryMs = 500;
const longestRetryMs = 30_000;
const verbs = { approve: "is approved", deny: "is denied", wait: "waits", notOurs: "is left alone" } as const;

const systemClock: Clock = {
  now: Date.now,
  after(ms, callback) {
    const timer = setTimeout(callback, Math.min(ms, 2 ** 31 - 1));
    return () => clearTimeout(timer);
  },
};

class Controller implements Approver {
  readonly #options: ApproverOptions;
  readonly #policy: Policy;
  readonly #clock: Clock;
  readonly #pending = new Map<string, Pending>();
  readonly #byNode = new Map<string, Set<Pending>>();
  readonly #ledger = new Ledger();
  /** A lane for each requester, which also keeps two requests from spending one token together. */
  readonly #queue = new FairQueue<Pending>(concurrency, (entry) =>
    this.#settle(entry).catch((error: unknown) => this.#retry(entry, String(error))),
  );
  readonly #subscriptions: (() => void)[];

  constructor(options: ApproverOptions) {
    this.#options = options;
    const given = Object.entries(options.policy ?? {}).filter(([, value]) => value !== undefined);
    this.#policy = { ...defaultPolicy, ...Object.fromEntries(given) };
    this.#clock = options.clock ?? systemClock;
    const signers = [servingSigner, clientSigner].filter((signer) => decidesSigner(this.#policy, signer));
    this.#subscriptions = [
      options.hosts.subscribe((nodeName) => this.reconsider(nodeName)),
      options.nodes.subscribe((nodeName) => this.reconsider(nodeName)),
      options.requests.subscribe(signers, {
        onPut: (request) => this.#put(request),
        onRemove: ({ uid }) => this.#forget(uid),
      }),
    ];
  }

  waiting(): WaitingRequest[] {
    return [...this.#pending.values()].flatMap(({ request, reported }) =>
      reported?.kind === "wait" ? [{ request, verdict: reported }] : [],
    );
  }

  reconsider(nodeName?: string): void {
    const entries = nodeName === undefined ? this.#pending.values() : this.#byNode.get(nodeName);
    for (const entry of entries ?? []) this.#enqueue(entry);
  }

  idle(): Promise<void> {
    return this.#queue.idle();
  }

  stop(): Promise<void> {
    for (const unsubscribe of this.#subscriptions.splice(0)) unsubscribe();
    for (const uid of this.#pending.keys()) this.#forget(uid);
    return this.idle();
  }

  #put(request: SigningRequest): void {
    if (!decidesSigner(this.#policy, request.signerName)) return;
    if (request.state === "pending") {
      const entry = this.#pending.get(request.uid) ?? { request, failures: 0 };
      this.#pending.set(request.uid, entry);
      this.#enqueue(entry);
      return;
    }
    if (request.state === "approved") this.#ledger.add(request, this.#clock.now());
    else this.#ledger.remove(request);
    this.#forget(request.uid);
  }

  #forget(uid: string): void {
    const entry = this.#pending.get(uid);
    if (!entry) return;
    entry.cancelTimer?.();
    this.#pending.delete(uid);
    const { nodeName = "" } = entry;
    const siblings = this.#byNode.get(nodeName);
    if (siblings?.delete(entry) && siblings.size === 0) this.#byNode.delete(nodeName);
  }

  #isPending(entry: Pending): boolean {
    return this.#pending.get(entry.request.uid) === entry;
  }

  #enqueue(entry: Pending): void {
    this.#queue.add(entry.request.username, entry);
  }

  #later(entry: Pending, ms: number): void {
    entry.cancelTimer?.();
    if (this.#isPending(entry)) entry.cancelTimer = this.#clock.after(ms, () => this.#enqueue(entry));
  }

  async #settle(entry: Pending): Promise<void> {
    if (!this.#isPending(entry)) return;
    const { request } = entry;
    entry.parsed ??= await parseRequest(request.pem);
    if (!this.#isPending(entry)) return;
    const { hosts, nodes, mayAct = () => true } = this.#options;
    const now = this.#clock.now();
    const approvals = this.#ledger.besides(request);
    const verdict = decide(request, entry.parsed, { now, policy: this.#policy, hosts, nodes, approvals });
    const { kind, nodeName, host, until } = verdict;
    if (nodeName !== undefined) {
      entry.nodeName = nodeName;
      this.#byNode.set(nodeName, (this.#byNode.get(nodeName) ?? new Set<Pending>()).add(entry));
    }
    if (!host || kind === "wait" || kind === "notOurs") {
      if (until !== undefined) this.#later(entry, until - now);
      this.#report(entry, verdict);
    } else if (mayAct(host)) await this.#answer(entry, verdict);
    else this.#report(entry, { ...verdict, ...wait("NotActing", `this approver may not act for host ${host.name}`) });
  }

  async #answer(entry: Pending, verdict: Verdict): Promise<void> {
    const { request } = entry;
    const approved = verdict.kind === "approve";
    const type = approved ? "Approved" : "Denied";
    const outcome = await this.#options.requests.answer(request, {
      type,
      reason: verdict.code,
      message: verdict.reason,
    });
    if (outcome.kind === "superseded") return;
    // A write that failed may have gone through, so it counts too.
    if (approved) this.#ledger.add(request, this.#clock.now());
    if (outcome.kind === "failed") return this.#retry(entry, outcome.message);
    this.#forget(request.uid);
    this.#report(entry, verdict);
  }

  #retry(entry: Pending, problem: string): void {
    this.#later(entry, Math.min(firstRetryMs * 2 ** entry.failures++, longestRetryMs));
    const { reported, nodeName } = entry;
    entry.reported = { ...wait("AnswerFailed", problem), nodeName };
    if (reported?.reason !== problem)
      this.#options.log?.warn(`Certificate request ${entry.request.name} could not be answered: ${problem}`);
  }

  #report(entry: Pending, verdict: Verdict): void {
    const { request, reported } = entry;
    entry.reported = verdict;
    if (reported?.kind === verdict.kind && reported.reason === verdict.reason) return;
    const { log, onVerdict } = this.#options;
    const message = `Certificate request ${request.name} ${verbs[verdict.kind]}: ${verdict.reason}`;
    if (verdict.kind === "deny") log?.warn(message);
    else log?.info(message);
    onVerdict?.(request, verdict);
  }
}

/** Decides each request when it arrives, and a pending one again whenever its host or its Node changes. */
export function startApprover(options: ApproverOptions): Approver {
  // Spares the first request the wait. A failure shows when that request is read.
  loadPkcs10().catch(() => {});
  return new Controller(options);
}
