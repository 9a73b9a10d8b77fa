import { boundProvider, durationMs, type Host, type Resource } from "@hostwright/core";
import type { HostView } from "@hostwright/engine";
import { messageOf } from "@hostwright/errors";
import type { App } from "../../cli/app.ts";
import type { StateFlags } from "../../cli/flags.ts";
import { dryRun } from "../../runtime/dry-run.ts";
import type { State } from "../../runtime/state.ts";
import { livePorts } from "../plan/ports.ts";

export interface SightFlags extends StateFlags {
  readonly offline?: boolean;
  readonly timeout: string;
}

export type Sighting =
  | { readonly kind: "live"; readonly view: HostView; readonly at: number }
  /** The provider could not be asked, so the stored status is all there is. */
  | { readonly kind: "stored"; readonly why: string };

/** Looks at the host's provider, and at no other, as a manager would now. */
export async function look(
  app: App,
  flags: SightFlags,
  state: State,
  stored: readonly Resource[],
  host: Host,
): Promise<Sighting> {
  if (flags.offline) return { kind: "stored", why: "--offline was given." };
  try {
    const provider = boundProvider(host);
    const ports = await livePorts(app, flags, await state.openSecrets());
    const { hosts, accounts } = await dryRun(ports, { stored, provider, timeoutMs: durationMs(flags.timeout, 0) });
    const view = hosts.find((each) => each.host.metadata.name === host.metadata.name);
    const at = accounts.find(({ hostProvider }) => hostProvider.metadata.name === provider)?.listedAt;
    if (!view) return { kind: "stored", why: "A manager would let this Host go now." };
    if (at !== undefined && (view.purpose || view.server || !view.summary?.unseen)) return { kind: "live", view, at };
    return { kind: "stored", why: view.summary?.message ?? `HostProvider ${provider} was not listed.` };
  } catch (error) {
    return { kind: "stored", why: messageOf(error) };
  }
}
