// Loaded into the built command with `--import`, to do to it what only the operating system can.
import { subscribe } from "node:diagnostics_channel";
import { existsSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";

const { FREEZE_FILE, CLOCK_FILE } = process.env;

// The first process to get a connection for a create stops itself there, and so wakes up ahead of its timers.
if (FREEZE_FILE) {
  const unwritten = new Set();
  let caught = new Set();
  subscribe("undici:request:create", ({ request }) => request.method === "POST" && unwritten.add(request));
  subscribe("undici:client:connected", () => {
    if (unwritten.size === 0 || existsSync(FREEZE_FILE)) return;
    caught = new Set(unwritten);
    writeFileSync(FREEZE_FILE, "");
    process.kill(process.pid, "SIGSTOP");
  });
  subscribe("undici:client:sendHeaders", ({ request }) => {
    unwritten.delete(request);
    if (caught.has(request)) writeSync(2, "sent after the freeze\n");
  });
}

// On SIGUSR2 the clocks are moved as the file says. A suspend moves the uptime too, and neither moves the timers.
if (CLOCK_FILE) {
  let moved = { stepMs: 0, suspendMs: 0 };
  const [realNow, realUptime] = [Date.now, os.uptime];
  Date.now = () => realNow() + moved.stepMs + moved.suspendMs;
  globalThis.Date = new Proxy(Date, {
    construct: (Real, args) => new Real(...(args.length > 0 ? args : [Date.now()])),
  });
  os.uptime = () => realUptime() + moved.suspendMs / 1000;
  syncBuiltinESMExports();
  process.on("SIGUSR2", () => {
    moved = { ...moved, ...JSON.parse(readFileSync(CLOCK_FILE, "utf8")) };
    writeSync(2, "clock moved\n");
  });
}
