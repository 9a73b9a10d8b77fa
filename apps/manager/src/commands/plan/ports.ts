import type { Secrets } from "@hostwright/core";
import { systemClock, systemEntropy } from "@hostwright/engine";
import type { App } from "../../cli/app.ts";
import type { StateFlags } from "../../cli/flags.ts";
import { clusterOpener } from "../../runtime/clusters.ts";
import type { DryPorts } from "../../runtime/dry-run.ts";

/** The real providers, clusters and time, for a dry run. */
export async function livePorts(app: App, flags: StateFlags, secrets: Secrets): Promise<DryPorts> {
  const providers = await app.providers();
  return { providers, secrets, clock: systemClock, entropy: systemEntropy, openCluster: clusterOpener(app, flags) };
}
