import { setFlagsFromString } from "node:v8";
import type { Leases, Secrets } from "@hostwright/core";
import { Engine, type Report, systemClock, systemEntropy } from "@hostwright/engine";
import type { App } from "../cli/app.ts";
import type { SourceFlags, StateFlags } from "../cli/flags.ts";
import { Certificates } from "./certificates.ts";
import { clusterOpener } from "./clusters.ts";
import type { Follower } from "./follower.ts";
import { followerOf } from "./following.ts";
import { InventorySecrets } from "./inventory-secrets.ts";
import { type Logger, logReport } from "./log.ts";
import { probe } from "./readiness.ts";
import { openState, type State } from "./state.ts";

/** An engine with all that it is handed, not yet started. */
export interface Assembly {
  readonly engine: Engine;
  readonly state: State;
  readonly secrets: Secrets;
  readonly leases: Leases;
  readonly certificates: Pick<Certificates, "waiting" | "onVerdict">;
  readonly follower?: Follower;
  /** Lets actions under way finish, stores what is known, and hands the leases over. */
  stop(): Promise<void>;
}

export interface AssemblyOptions {
  readonly location?: string;
  readonly log: Logger;
  readonly report?: (report: Report) => void;
}

const nothing = (): void => {};
const noSecrets: Secrets = { get: () => undefined, locate: (name) => `the secret "${name}"`, subscribe: () => nothing };
const noLeases: Leases = { want: nothing, holds: () => false, subscribe: () => nothing, close: async () => {} };

/** A terminating namespace takes the rights to both with it, and dropping the finalizers needs neither. */
async function openSecretsAndLeases(state: State): Promise<[Secrets, Leases]> {
  const [secrets, leases] = await Promise.allSettled([state.openSecrets(), state.openLeases(systemClock)]);
  if (secrets.status === "fulfilled" && leases.status === "fulfilled") return [secrets.value, leases.value];
  if (await state.store.isTerminating().catch(() => false)) return [noSecrets, noLeases];
  throw [secrets, leases].find((opened) => opened.status === "rejected")?.reason;
}

export async function assemble(
  app: App,
  flags: StateFlags & SourceFlags,
  { location, log, report }: AssemblyOptions,
): Promise<Assembly> {
  // On a large machine V8 lets the heap reach four times what is live. This nearly halves the peak, at no measurable cost.
  setFlagsFromString("--heap-growing-percent=30");
  const [providers, state] = await Promise.all([
    app.providers(),
    openState(app, flags, { onProblem: (message) => log.info(message) }),
  ]);
  try {
    const [outer, leases] = await openSecretsAndLeases(state);
    const secrets = new InventorySecrets(outer, flags.ageSecret, app.terminal.env);
    const certificates = new Certificates({ engine: () => engine, store: state.store, clock: systemClock, log });
    const engine: Engine = new Engine({
      providers,
      store: state.store,
      secrets,
      leases,
      clock: systemClock,
      entropy: systemEntropy,
      probe,
      openCluster: clusterOpener(app, flags, certificates),
      report(news) {
        logReport(log, news);
        report?.(news);
      },
    });
    const following = { providers, store: state.store, outer, secrets };
    const follower = location === undefined ? undefined : followerOf(app, flags, location, following);
    const stop = (): Promise<void> =>
      certificates
        .finish()
        .then(() => engine.stop())
        .finally(state.close);
    return { engine, state, secrets, leases, certificates, follower, stop };
  } catch (error) {
    await state.close();
    throw error;
  }
}
