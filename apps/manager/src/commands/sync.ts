import { durationMs, type HistoryItem, inventoryLease, second } from "@hostwright/core";
import { leaseFence, type Progress, type Report, systemClock } from "@hostwright/engine";
import type { App, Handler } from "../cli/app.ts";
import type { RecordFlags, SourceFlags, StateFlags } from "../cli/flags.ts";
import { painter, plural } from "../cli/style.ts";
import { createLog } from "../runtime/log.ts";
import { type Assembly, assemble } from "../runtime/manager.ts";
import { pause, untilSignal } from "../runtime/signals.ts";
import { whoAsks } from "./requests/desk.ts";
import type { Held } from "./status/holds.ts";
import { approveAll, digestOfHolds, presentHolds } from "./sync-holds.ts";
import { SyncProgress } from "./sync-progress.ts";
import { deeds, findings, phaseCounts } from "./sync-report.ts";

export interface SyncFlags extends StateFlags, SourceFlags, RecordFlags {
  readonly timeout: string;
  readonly approve?: string;
}

/** A Lease that a killed manager left behind runs out within this time. */
const leasePatienceMs = 20 * second;
const sequels: Record<Progress, string> = {
  converged: "",
  blocked: " What is left needs a person.",
  working: " The next sync takes up what is left.",
};

async function takeLease({ leases, state }: Assembly, signal: AbortSignal): Promise<void> {
  leases.want([inventoryLease]);
  const deadline = systemClock.now() + (state.api ? leasePatienceMs : 0);
  while (!leases.holds(inventoryLease)) {
    if (systemClock.now() >= deadline || signal.aborted) {
      throw new Error(
        `another manager is working on ${state.description}. Stop it first, or let it pick the change up.`,
      );
    }
    await pause(10, signal);
  }
}

/** Until the engine has seen the approvals, it still reports that it is blocked. */
async function awaitTaken(
  { engine }: Assembly,
  holds: readonly Held[],
  deadline: number,
  signal: AbortSignal,
): Promise<void> {
  const ids = new Set(holds.map(({ hold }) => hold.id));
  const waits = (): boolean => presentHolds(engine.overview).some(({ hold }) => ids.has(hold.id));
  while (waits() && systemClock.now() < deadline && !signal.aborted) await pause(20, signal);
}

function approvalAdvice({ engine }: Assembly, given: string | undefined): string[] {
  const holds = presentHolds(engine.overview);
  if (holds.length === 0) return [];
  const mismatch = given === undefined ? "" : `The digest ${given} is not for these holds. `;
  const advice = `To allow exactly the ${plural(holds.length, "hold")} above in a job that keeps no state, add --approve ${digestOfHolds(holds)}`;
  return [mismatch + advice];
}

async function converge(
  assembly: Assembly,
  deadline: number,
  signal: AbortSignal,
  { live, approve, actor }: { readonly live: SyncProgress; readonly approve?: string; readonly actor: string },
): Promise<Progress> {
  const { engine, state } = assembly;
  const startedAt = systemClock.now();
  let approval = approve;
  let comparedAt = 0;
  for (;;) {
    const { progress } = engine.overview;
    const now = systemClock.now();
    if (approval !== undefined && (progress === "blocked" || now - comparedAt > second)) {
      const holds = presentHolds(engine.overview);
      comparedAt = now;
      if (digestOfHolds(holds) === approval) {
        approval = undefined;
        await approveAll(state.store, holds, actor);
        await awaitTaken(assembly, holds, deadline, signal);
        continue;
      }
    }
    if (progress !== "working" || now >= deadline || signal.aborted) return progress;
    live.show(engine.overview, now - startedAt);
    await pause(20, signal);
  }
}

async function syncWith(
  { terminal }: App,
  flags: SyncFlags,
  assembly: Assembly,
  { done, live }: { readonly done: readonly HistoryItem[]; readonly live: SyncProgress },
  signal: AbortSignal,
): Promise<number> {
  const { stdout, stderr, env } = terminal;
  const { engine, follower, leases, outages, state } = assembly;
  const fence = leaseFence(() => leases.holds(inventoryLease));
  const startedAt = systemClock.now();
  const [inventory] = await Promise.all([follower?.load(signal), takeLease(assembly, signal)]);
  await assembly.notifier?.start();
  let problems: readonly string[] | undefined;
  let held: boolean | undefined;
  await engine.start(async () => {
    ({ problems, held } = (inventory && (await follower?.apply(inventory, engine, fence))) ?? {});
    return problems === undefined;
  });
  if (problems) {
    stderr.write(`${problems.join("\n")}\nThe inventory was not applied, and no server was touched.\n`);
    return held ? 2 : 1;
  }
  outages.follow(state.store);

  const progress = await converge(assembly, systemClock.now() + durationMs(flags.timeout, 0), signal, {
    live,
    approve: flags.approve,
    actor: whoAsks(env),
  });
  live.clear();
  assembly.state.lost.throwIfAborted();
  const { storeProblem } = engine.overview;
  if (storeProblem) throw new Error(`the store cannot be written: ${storeProblem}`);

  await engine.flushHistory();
  const paint = painter(stdout, env);
  const hosts = engine.overview.hosts();
  const verdicts = {
    converged: paint("green", "Converged"),
    blocked: paint("yellow", "Stopped"),
    working: paint("yellow", signal.aborted ? "Interrupted" : "Timed out"),
  };
  const took = ((systemClock.now() - startedAt) / second).toFixed(1);
  const summary = `${verdicts[progress]} after ${took}s: ${plural(hosts.length, "host")}${hosts.length > 0 ? ` (${phaseCounts(hosts)})` : ""}.`;
  stdout.write(
    `${[...deeds(done, paint), ...findings(assembly, paint), ...approvalAdvice(assembly, flags.approve), summary].join("\n")}${sequels[progress]}\n`,
  );
  return progress === "converged" ? 0 : 2;
}

export const sync: Handler<SyncFlags, [string]> = async (app, flags, location) => {
  const { stderr, env } = app.terminal;
  const live = new SyncProgress(app.terminal);
  // Warnings go above the progress.
  const output = { isTTY: true, write: (text: string) => live.write(text) };
  const log = createLog(output, stderr.isTTY ? env : { NO_COLOR: "1" }, "warn");
  const done: HistoryItem[] = [];
  const report = (news: Report): void => {
    if (news.kind === "history") for (const item of news.items) done.push(item);
  };
  const assembly = await assemble(app, flags, { location, log, report });
  const { signal, release } = untilSignal(assembly.state.lost);
  try {
    return await syncWith(app, flags, assembly, { done, live }, signal);
  } finally {
    await assembly.stop(true).finally(release);
  }
};
