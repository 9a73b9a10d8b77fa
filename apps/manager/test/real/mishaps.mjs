// Loaded into the built command with `--import`, to do to it what only the operating system can.
import { subscribe } from "node:diagnostics_channel";
import { existsSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";

const { FREEZE_FILE, CLOCK_FILE } = process.env;

// The first process to reach its fifth create stops itself there, after the request is made and before it is written.
if (FREEZE_FILE) {
  let creates = 0;
  let caught;
  subscribe("undici:request:create", ({ request }) => {
    if (request.method !== "POST" || ++creates !== 5 || existsSync(FREEZE_FILE)) return;
    caught = request;
    writeFileSync(FREEZE_FILE, String(process.pid));
    process.kill(process.pid, "SIGSTOP");
  });
  subscribe(
    "undici:client:sendHeaders",
    ({ request }) => request === caught && writeSync(2, "sent after the freeze\n"),
  );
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
