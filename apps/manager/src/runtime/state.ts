import { hostname } from "node:os";
import { join } from "node:path";
import type { Clock, Leases, Secrets, Store } from "@hostwright/core";
import type { KubeApi } from "@hostwright/kube-watch";
import type { App } from "../cli/app.ts";
import type { StateFlags } from "../cli/flags.ts";

/** The store that the flags name, and what goes with it. */
export interface State {
  /** For messages. */
  readonly description: string;
  readonly store: Store;
  /** The cluster that the state is in, if it is in one. */
  readonly api?: KubeApi;
  /** Aborts, with the cause, once the store can never be used again by this process. */
  readonly lost: AbortSignal;
  openSecrets(): Promise<Secrets>;
  openLeases(clock: Clock): Promise<Leases>;
  /** Closes the secrets and the leases too. */
  close(): Promise<void>;
}

export interface StateOptions {
  /** `existing` and `readOnly` give undefined where there is no embedded store yet. */
  readonly mode?: "create" | "existing" | "readOnly";
  readonly onProblem?: (message: string) => void;
  /** Hears once why the embedded store's disk refuses writes, and then undefined once it takes them again. */
  readonly onDisk?: (problem: string | undefined) => void;
}

type Closer = () => void | Promise<void>;

export async function fileSecrets({
  secrets,
  state,
}: Pick<StateFlags, "secrets" | "state">): Promise<Secrets & { close(): void }> {
  const { openFileSecrets } = await import("@hostwright/store-sqlite");
  return openFileSecrets(secrets ?? join(state, "secrets"));
}

function closing(): { keep: <T extends { close: Closer }>(opened: T) => T; close: () => Promise<void> } {
  const opened: { close: Closer }[] = [];
  return {
    keep(item) {
      opened.unshift(item);
      return item;
    },
    async close() {
      for (const item of opened.splice(0)) await item.close();
    },
  };
}

async function openEmbedded(flags: StateFlags, { mode, onDisk }: StateOptions): Promise<State | undefined> {
  const { lockManager, openSqliteStore } = await import("@hostwright/store-sqlite");
  const store = await openSqliteStore(flags.state, { mode, onDisk });
  if (!store) return undefined;
  const { keep, close } = closing();
  return {
    description: flags.state,
    store: keep(store),
    lost: store.lost,
    openSecrets: async () => keep(await fileSecrets(flags)),
    openLeases: async () => keep(await lockManager(flags.state)),
    close,
  };
}

export async function connectOwnCluster({ terminal }: App, { context, namespace }: StateFlags): Promise<KubeApi> {
  const { connectDefault } = await import("@hostwright/kube-watch");
  return connectDefault({ context, namespace, env: terminal.env });
}

async function openInCluster(
  app: App,
  flags: StateFlags,
  { mode = "create", onProblem }: StateOptions,
): Promise<State> {
  const { openKubernetesLeases, openKubernetesSecrets, openKubernetesStore } = await import("@hostwright/kubernetes");
  const { keep, close } = closing();
  const api = keep(await connectOwnCluster(app, flags));
  const manages = mode === "create";
  const store = keep(openKubernetesStore(api, { onProblem, keepHooks: manages, keepScales: manages }));
  const { refuseIfFenced } = await import("../commands/move/fence.ts");
  await refuseIfFenced(api).catch(async (error: unknown) => {
    // A terminating namespace takes the right to read its Leases with it, and its finalizers still have to go.
    if (await store.isTerminating().catch(() => false)) return;
    await close();
    throw error;
  });
  return {
    description: `namespace ${api.namespace} at ${api.server}`,
    store,
    api,
    lost: new AbortController().signal,
    openSecrets: async () =>
      keep(flags.secrets ? await fileSecrets(flags) : await openKubernetesSecrets(api, { onProblem })),
    openLeases: async (clock) => keep(await openKubernetesLeases(api, { identity: hostname(), clock, onProblem })),
    close,
  };
}

export function openState(app: App, flags: StateFlags, options?: StateOptions & { mode?: "create" }): Promise<State>;
export function openState(app: App, flags: StateFlags, options: StateOptions): Promise<State | undefined>;
export function openState(app: App, flags: StateFlags, options: StateOptions = {}): Promise<State | undefined> {
  return flags.kubernetes ? openInCluster(app, flags, options) : openEmbedded(flags, options);
}
