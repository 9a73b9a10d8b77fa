import { once } from "node:events";
import { existsSync } from "node:fs";
import { durationMs, inventoryLease, second } from "@hostwright/core";
import type { Handler } from "../cli/app.ts";
import type { RecordFlags, SourceFlags, StateFlags } from "../cli/flags.ts";
import { checkServeFlags, Served, type ServeFlags } from "../http/served.ts";
import { createLog, type Logger } from "../runtime/log.ts";
import { type Assembly, assemble } from "../runtime/manager.ts";
import { Poller } from "../runtime/poller.ts";
import { untilSignal } from "../runtime/signals.ts";

export interface RunFlags extends StateFlags, SourceFlags, RecordFlags, ServeFlags {
  readonly interval?: string;
  readonly logLevel: string;
}

export const run: Handler<RunFlags, [string | undefined]> = async (app, flags, location) => {
  if (location === undefined && !flags.kubernetes)
    throw new Error("give a source to follow, or --kubernetes to follow the custom resources");
  if (location === undefined && flags.ageSecret !== undefined)
    throw new Error("--age-secret needs a source to decrypt; with Flux or Argo CD, give the key to them");
  checkServeFlags(flags, location !== undefined);
  const log = createLog(app.terminal.stdout, app.terminal.env, flags.logLevel);
  // The fleet matters more than its log, so the manager goes on. Any other failure to write is told for every command.
  let unread = false;
  app.terminal.stdout.on?.("error", ({ code }) => {
    if (code !== "EPIPE" || unread) return;
    unread = true;
    app.terminal.stderr.write("warning: standard output is closed, so the manager goes on without a log.\n");
  });
  const usualMs = location !== undefined && existsSync(location) ? 2 * second : 30 * second;
  const served = new Served(flags, log);
  try {
    await served.openHealth();
    const assembly = await assemble(app, flags, {
      location,
      log,
      report: (report) => served.metrics.count(report),
      notified: (delivered) => served.metrics.countNotification(delivered),
    });
    await manage(assembly, served, log, durationMs(flags.interval, usualMs));
    return 0;
  } finally {
    await served.close();
  }
};

async function manage(assembly: Assembly, served: Served, log: Logger, intervalMs: number): Promise<void> {
  const { engine, follower, leases, state } = assembly;
  const { signal, release } = untilSignal(state.lost);
  try {
    const poller = follower && new Poller(assembly, follower, log);
    await served.attach(assembly, poller);
    await assembly.notifier?.start();
    await engine.start(async () => {
      await poller?.start(signal);
      await served.openAutoscaler(assembly);
      return true;
    });
    served.stage = "running";
    assembly.outages.follow(state.store);
    const standingBy = !state.api && !leases.holds(inventoryLease);
    log.info(
      { reason: "Started" },
      standingBy ? `Another manager has ${state.description}. Standing by.` : `Managing ${state.description}.`,
    );
    await Promise.all([poller?.poll(intervalMs, signal), signal.aborted || once(signal, "abort")]);
    log.info({ reason: "Stopping" }, "Finishing the actions under way.");
  } finally {
    served.stage = "stopping";
    await served.closeAutoscaler();
    await assembly.stop().finally(release);
  }
}
