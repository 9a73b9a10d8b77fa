import { type Clock, canonical, type Provider } from "@hostwright/core";
import { Account } from "./account.ts";
import { Budget } from "./budget.ts";

/** HostProviders with one credential share an account. */
export class Accounts {
  readonly #clock: Clock;
  readonly #accounts = new Map<string, { readonly credential: string; readonly account: Account }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Settings shape what a listing says, such as the providerID, so those that differ share only the budget. */
  open(provider: Provider, credential: string, settings: unknown): Account {
    const key = canonical([credential, settings]);
    const budget = [...this.#accounts.values()].find((known) => known.credential === credential)?.account.budget;
    const account =
      this.#accounts.get(key)?.account ??
      new Account(provider, this.#clock, budget ?? new Budget(provider.hourlyLimits));
    for (const [other, { account: old }] of this.#accounts) {
      if (old.tenants.size === 0 && old.pausedUntil <= this.#clock.now()) this.#accounts.delete(other);
    }
    this.#accounts.set(key, { credential, account });
    return account;
  }
}
