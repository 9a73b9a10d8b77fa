import {
  boundProvider,
  durationMs,
  type Host,
  holderOf,
  keyOf,
  type ObjectResource,
  type Resource,
} from "@hostwright/core";
import type { HostView, ObjectView } from "@hostwright/engine";
import { messageOf } from "@hostwright/errors";
import type { App } from "../../cli/app.ts";
import type { StateFlags } from "../../cli/flags.ts";
import { dryRun, type Rehearsal } from "../../runtime/dry-run.ts";
import type { State } from "../../runtime/state.ts";
import { livePorts } from "../plan/ports.ts";

export interface SightFlags extends StateFlags {
  readonly offline?: boolean;
  readonly timeout: string;
}

export type Sighting<View> =
  | { readonly kind: "live"; readonly view: View; readonly at: number }
  /** The provider could not be asked, so the stored status is all there is. */
  | { readonly kind: "stored"; readonly why: string };

export interface Lookout {
  readonly app: App;
  readonly flags: SightFlags;
  readonly state: State;
  readonly stored: readonly Resource[];
}

/** Looks at one provider, and at no other, as a manager would now. */
async function look<View extends HostView | ObjectView>(
  { app, flags, state, stored }: Lookout,
  { kind }: Resource,
  provider: string,
  find: (rehearsal: Rehearsal) => View | undefined,
): Promise<Sighting<View>> {
  if (flags.offline) return { kind: "stored", why: "--offline was given." };
  try {
    const ports = await livePorts(app, flags, await state.openSecrets());
    const rehearsal = await dryRun(ports, { stored, provider, timeoutMs: durationMs(flags.timeout, 0) });
    const view = find(rehearsal);
    const at = rehearsal.accounts.find(({ hostProvider }) => hostProvider.metadata.name === provider)?.listedAt;
    if (!view) return { kind: "stored", why: `A manager would let this ${kind} go now.` };
    const isSeen = view.purpose || ("server" in view && view.server) || !view.summary?.unseen;
    if (at !== undefined && isSeen) return { kind: "live", view, at };
    return { kind: "stored", why: view.summary?.message ?? `HostProvider ${provider} was not listed.` };
  } catch (error) {
    return { kind: "stored", why: messageOf(error) };
  }
}

export function lookAtHost(lookout: Lookout, host: Host): Promise<Sighting<HostView>> {
  return look(lookout, host, boundProvider(host), ({ hosts }) => hosts.find((it) => keyOf(it.host) === keyOf(host)));
}

export function lookAtObject(lookout: Lookout, object: ObjectResource): Promise<Sighting<ObjectView>> {
  return look(lookout, object, holderOf(object), ({ objects }) =>
    objects.find((it) => keyOf(it.resource) === keyOf(object)),
  );
}
