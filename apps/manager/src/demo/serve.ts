import { messageOf } from "@hostwright/errors";
import type { Address } from "../cli/flags.ts";
import { formatAddress } from "../http/listen.ts";
import { pause, untilSignal } from "../runtime/signals.ts";
import { serveWebPage } from "../web/serve.ts";
import type { ConsoleNarrator } from "./console-narrator.ts";
import { LiveFleet } from "./live-fleet.ts";

const tickMs = 250;
const speed = 10;

/** Runs until a signal. */
export async function serveLiveFleet(address: Address, narrator: ConsoleNarrator): Promise<void> {
  const fleet = new LiveFleet();
  const page = await serveWebPage({ ...(await fleet.start()), address }).catch((error: unknown) => {
    throw new Error(`cannot listen at ${formatAddress(address)}: ${messageOf(error)}. Give another --web-address.`);
  });
  const { signal, release } = untilSignal();
  narrator.heading(
    `Open ${page.url}`,
    `A simulated fleet on five providers, with some trouble in it, at ${speed} times real speed. Ctrl-C ends it.`,
  );
  try {
    while (!signal.aborted) {
      await fleet.pass(speed * tickMs);
      await pause(tickMs, signal);
    }
  } finally {
    release();
    await page.close();
  }
}
