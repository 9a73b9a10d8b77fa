import { hostname } from "node:os";
import {
  durationMs,
  type HistoryEntry,
  isObjectResource,
  keyOf,
  objectRecordOf,
  type RequestName,
  type Resource,
  recordOf,
  requestPrefix,
  type Store,
  sameData,
} from "@hostwright/core";
import { systemEntropy } from "@hostwright/engine";
import type { App, Terminal } from "../../cli/app.ts";
import type { StateFlags } from "../../cli/flags.ts";
import { plural, printable } from "../../cli/style.ts";
import { pause } from "../../runtime/signals.ts";
import { openState } from "../../runtime/state.ts";
import type { Held } from "../status/holds.ts";
import { noState, sorted } from "../status/stored.ts";

export interface RequestFlags extends StateFlags {
  readonly wait: string;
}

export interface Request {
  readonly resource: Resource;
  readonly name: RequestName;
  readonly word?: string;
  /** An earlier request that this one takes back, if it still waits. */
  readonly withdraws?: RequestName;
}

export function approvalOf({ resource, hold }: Held): Request {
  return { resource, name: "approve", word: hold.id };
}

/** What a command wants sent, and what it says once that is stored. */
export interface Petition {
  readonly requests: readonly Request[];
  readonly promise: string;
  /** A manager has to see each before the next, so they are stored one by one. */
  readonly inOrder?: boolean;
}

const writesAtOnce = 200;

/** Who runs this command, as far as the machine says. In a CI job that is whoever started the job. */
export function whoAsks(env: Terminal["env"]): string {
  const named = env.HOSTWRIGHT_ACTOR ?? env.GITHUB_ACTOR ?? env.GITLAB_USER_LOGIN;
  return named ?? `${env.SUDO_USER ?? env.USER ?? env.USERNAME ?? `uid ${process.getuid?.()}`}@${hostname()}`;
}

/** Stores the requests, and gives a line for each that could not be. */
export async function send(
  store: Store,
  requests: readonly Request[],
  actor: string,
  atOnce = writesAtOnce,
): Promise<string[]> {
  const nonce = systemEntropy();
  const sendOne = async ({ resource, name, word = "", withdraws }: Request): Promise<string[]> => {
    const written = await store.annotate(resource, {
      [requestPrefix + name]: `${word}:${nonce}:${actor}`,
      ...(withdraws && { [requestPrefix + withdraws]: null }),
    });
    if (written.kind === "saved") return [];
    return [`${keyOf(resource)}: ${written.kind === "stale" ? "it was removed meanwhile" : written.message}`];
  };
  const failures: string[] = [];
  for (let start = 0; start < requests.length; start += atOnce)
    failures.push(...(await Promise.all(requests.slice(start, start + atOnce).map(sendOne))).flat());
  return failures;
}

function historyOf(resource: Resource | undefined): readonly HistoryEntry[] {
  if (resource && isObjectResource(resource)) return objectRecordOf(resource).history ?? [];
  return (resource?.kind === "Host" && recordOf(resource).history) || [];
}

function refusalsOf({ resource }: Request, now: Resource | undefined): string[] {
  return historyOf(now)
    .filter((entry) => entry.reason === "RequestIgnored" && !historyOf(resource).some((old) => sameData(old, entry)))
    .map(({ message }) => `${keyOf(resource)}: ${printable(message)}`);
}

/** The engine removes a request's annotation once it has noted it. Gives the number that are still there. */
async function awaitTaken(
  requests: readonly Request[],
  current: ReadonlyMap<string, Resource>,
  waitMs: number,
): Promise<number> {
  const waits = ({ resource, name }: Request): boolean =>
    current.get(keyOf(resource))?.metadata.annotations?.[requestPrefix + name] !== undefined;
  const deadline = AbortSignal.timeout(Math.min(waitMs, 2 ** 31 - 1));
  while (waitMs > 0 && !deadline.aborted && requests.some(waits)) await pause(25, deadline);
  return requests.filter(waits).length;
}

async function deliver(
  store: Store,
  current: ReadonlyMap<string, Resource>,
  petition: Petition,
  { waitMs, actor }: { readonly waitMs: number; readonly actor: string },
): Promise<string> {
  const { requests, promise, inOrder } = petition;
  const failures = await send(store, requests, actor, inOrder ? 1 : writesAtOnce);
  if (failures.length > 0) {
    const title = `${failures.length} of ${plural(requests.length, "request")} could not be stored:`;
    throw new Error([title, ...failures.slice(0, 10)].join("\n"));
  }
  const waiting = await awaitTaken(requests, current, waitMs);
  const refusals = requests.flatMap((request) => refusalsOf(request, current.get(keyOf(request.resource))));
  if (refusals.length > 0) throw new Error(refusals.join("\n"));
  const when =
    waiting === 0
      ? "The manager has taken the request."
      : "No manager has taken the request yet. It is stored, and takes effect with the next `hostwright sync` or `run`.";
  return `${printable(promise)}\n${when}\n`;
}

/** Shows a command the stored objects, and delivers what it asks for. It never takes a manager's lease. */
export async function request(
  app: App,
  flags: RequestFlags,
  compose: (resources: readonly Resource[]) => Promise<Petition | undefined> | Petition,
): Promise<number> {
  const state = await openState(app, flags, { mode: "existing" });
  if (!state) throw new Error(noState(flags));
  try {
    const current = new Map<string, Resource>();
    await state.store.subscribe(({ kind, resource }) => {
      if (kind === "put") current.set(keyOf(resource), resource);
      else current.delete(keyOf(resource));
    });
    const petition = await compose(sorted(current.values()));
    if (petition)
      app.terminal.stdout.write(
        await deliver(state.store, current, petition, {
          waitMs: durationMs(flags.wait, 0),
          actor: whoAsks(app.terminal.env),
        }),
      );
    return 0;
  } finally {
    await state.close();
  }
}
