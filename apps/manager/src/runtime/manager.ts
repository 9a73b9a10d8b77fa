import { durationMs, type Leases, type Secrets } from "@hostwright/core";
import { Engine, type Report, systemClock, systemEntropy } from "@hostwright/engine";
import type { App } from "../cli/app.ts";
import type { RecordFlags, SourceFlags, StateFlags } from "../cli/flags.ts";
import { Notifier } from "../notify/notifier.ts";
import { post } from "../notify/webhook.ts";
import { Certificates } from "./certificates.ts";
import { clusterOpener } from "./clusters.ts";
import type { Follower } from "./follower.ts";
import { followerOf } from "./following.ts";
import { InventorySecrets } from "./inventory-secrets.ts";
import type { Logger } from "./log.ts";
import { OutageLog } from "./outage-log.ts";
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
  readonly notifier?: Notifier;
  readonly outages: Pick<OutageLog, "follow">;
  /** Why the embedded store's disk refuses writes, while it does. The log has told of it. */
  diskProblem(): string | undefined;
  /**
   * Lets actions under way finish, stores what is known, and hands the leases over. With `lastWord` it notifies first.
   * It rejects if the store was lost.
   */
  stop(lastWord?: boolean): Promise<void>;
}

export interface AssemblyOptions {
  readonly location?: string;
  readonly log: Logger;
  readonly report?: (report: Report) => void;
  /** Hears whether each notification was delivered. */
  readonly notified?: (delivered: boolean) => void;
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
  flags: StateFlags & SourceFlags & RecordFlags,
  { location, log, report, notified }: AssemblyOptions,
): Promise<Assembly> {
  let diskProblem: string | undefined;
  function onDisk(problem: string | undefined): void {
    diskProblem = problem;
    if (problem === undefined) log.info({ reason: "StoreWritable" }, "The store can be written again.");
    else log.warn({ reason: "StoreUnwritable" }, `${problem}. Nothing is made or destroyed until that is mended.`);
  }
  const outages = new OutageLog(log, systemClock);
  const [providers, state] = await Promise.all([
    app.providers(),
    openState(app, flags, { onProblem: (message) => outages.storeFailed(message), onDisk }),
  ]);
  try {
    const [outer, leases] = await openSecretsAndLeases(state);
    const secrets = new InventorySecrets(outer, flags.ageSecret, app.terminal.env);
    const certificates = new Certificates({ engine: () => engine, store: state.store, clock: systemClock, log });
    const { notifySecret } = flags;
    const notifier =
      notifySecret === undefined
        ? undefined
        : new Notifier({
            store: state.store,
            leases,
            clock: systemClock,
            send: (notice) => post(secrets.get(notifySecret), notice),
            attempted(problem) {
              outages.notified(problem);
              notified?.(problem === undefined);
            },
          });
    const engine: Engine = new Engine({
      providers,
      store: state.store,
      secrets,
      leases,
      clock: systemClock,
      entropy: systemEntropy,
      probe,
      historyMs: flags.keepHistory === undefined ? undefined : durationMs(flags.keepHistory, 0),
      openCluster: clusterOpener(app, flags, { certificates, storeApi: state.api }),
      report(news) {
        outages.take(news);
        report?.(news);
        if (news.kind === "history") notifier?.wake();
      },
    });
    const following = { providers, store: state.store, outer, secrets };
    const follower = location === undefined ? undefined : followerOf(app, flags, location, following);
    const stop = (lastWord = false): Promise<void> =>
      certificates
        .finish()
        .then(() => engine.stop())
        .then(() => notifier?.stop(lastWord))
        .finally(state.close)
        .finally(() => outages.stop())
        .finally(() => state.lost.throwIfAborted());
    return {
      engine,
      state,
      secrets,
      leases,
      certificates,
      follower,
      notifier,
      outages,
      diskProblem: () => diskProblem,
      stop,
    };
  } catch (error) {
    await state.close();
    throw error;
  }
}
