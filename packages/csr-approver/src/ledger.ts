import { hourMs, type SigningRequest } from "./facts.ts";

/** Kubernetes forgets an issued request after an hour, and a provisioning can take longer. */
const memoryMs = 24 * hourMs;

function keyOf({ signerName, username }: SigningRequest): string {
  return `${signerName} ${username}`;
}

/** The requests that were approved lately, by us or by anyone else. */
export class Ledger {
  /** Filing times by uid, for each signer and requester. The least recently added to comes first. */
  readonly #accounts = new Map<string, Map<string, number>>();

  add(request: SigningRequest, now: number): void {
    const key = keyOf(request);
    const account = this.#accounts.get(key) ?? new Map<string, number>();
    this.#accounts.delete(key);
    this.#accounts.set(key, account.set(request.uid, request.createdAt));
    for (const [uid, at] of account) {
      if (at > now - memoryMs) break;
      account.delete(uid);
    }
    for (const [oldest, times] of this.#accounts) {
      if ([...times.values()].some((at) => at > now - memoryMs)) break;
      this.#accounts.delete(oldest);
    }
  }

  remove(request: SigningRequest): void {
    this.#accounts.get(keyOf(request))?.delete(request.uid);
  }

  besides(request: SigningRequest): number[] {
    return [...(this.#accounts.get(keyOf(request)) ?? [])].filter(([uid]) => uid !== request.uid).map(([, at]) => at);
  }
}
