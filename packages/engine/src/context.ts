import type { Grants, HostEvent, Outlook, Resource } from "@hostwright/core";
import type { Catalog } from "./catalog.ts";
import type { HostEntry } from "./host-entry.ts";
import type { Ports } from "./ports.ts";
import type { StatusWriter } from "./tracked.ts";

/** Something other than a host that is looked at again once all changed hosts have been decided. */
export interface Reviewed {
  review(): void;
}

/** What the parts of the engine share. */
export interface Context extends Ports {
  readonly catalog: Catalog;
  readonly writer: StatusWriter;
  /** Decide these hosts again soon. */
  wake(hosts: Iterable<HostEntry>): void;
  reviewSoon(part: Reviewed): void;
  removal(): Grants["removal"];
  /** False while a revision is being applied, and once the engine is stopping. */
  acting(): boolean;
  /** Whether pools are carrying out a plan, so that more destructions may be about to be asked for. */
  poolsBusy(): boolean;
  /** An account was listed, or can no longer be seen. */
  accountChanged(provider: string): void;
}

export function emit(context: Context, about: Resource, event: HostEvent): void {
  context.report?.({ kind: "event", about, event });
  if (!event.minor) context.store.emit(about, { type: event.type, reason: event.reason, message: event.message });
}

export function reportState(
  context: Context,
  about: Resource,
  was: Outlook | undefined,
  outlook: Outlook,
  told = false,
): void {
  const { tone, reason, message, unseen = false } = outlook;
  if (was?.reason === reason && was.tone === tone) return;
  context.report?.({ kind: "state", about, reason, message, alarming: tone === "blocked" && !unseen && !told });
}
