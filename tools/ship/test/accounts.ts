import { serve } from "@hostwright/testkit";
import { onTestFinished } from "vitest";
import { writeFiles } from "../../../apps/manager/test/command.ts";
import { vendors } from "../../../packages/simulation/src/vendors.ts";

export const instantly = { clock: { now: Date.now, after: () => () => {} }, instant: true };

/** Serves a simulator on loopback until the test ends. */
export async function serveAccount(type, simulator = vendors[type](instantly).simulator) {
  const { origin, close } = await serve(simulator);
  onTestFinished(close);
  return { simulator, secret: simulator.secret(origin) };
}

export function writeSecret(dir, name, secret) {
  writeFiles(dir, Object.fromEntries(Object.entries(secret).map(([key, value]) => [`${name}/${key}`, value])));
}

export const installed = (simulator) => simulator.servers().filter(({ disks }) => disks === "system");
