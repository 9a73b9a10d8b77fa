import { type Grants, type HostEvent, objectKinds, type Resource, type Summary } from "@hostwright/core";
import type { Accounts } from "./accounts/accounts.ts";
import type { HostController } from "./controllers/host.ts";
import type { ObjectController } from "./controllers/object.ts";
import type { Registry } from "./controllers/registry.ts";
import type { Historian } from "./history.ts";
import type { Catalog } from "./hosts/catalog.ts";
import type { Rolls } from "./hosts/rolls.ts";
import type { Ports } from "./ports.ts";
import type { SecretData } from "./secrecy/secret-data.ts";
import type { StatusWriter } from "./tracked.ts";
import type { WorkQueue } from "./work-queue.ts";

export interface Reviewed {
  readonly closed: boolean;
  review(): void;
}

/** What the parts of the engine share. */
export interface Context extends Ports {
  readonly secrets: SecretData;
  readonly controllers: Registry;
  readonly catalog: Catalog;
  readonly accounts: Accounts;
  readonly writer: StatusWriter;
  readonly history: Historian;
  readonly rolls: Rolls;
  /** Work for hosts whose provider does not exist. */
  readonly strays: WorkQueue<HostController>;
  /** Decides these hosts again soon. */
  wake(hosts: Iterable<HostController>): void;
  /** Reviews something other than a host, once all hosts that are awake have been decided. */
  reviewSoon(part: Reviewed | undefined): void;
  /** Whether it is to be reviewed, and has not been yet. */
  isDue(part: Reviewed): boolean;
  /** Has every controller follow its lease, its secret and its spec again. */
  reconnectSoon(): void;
  removal(): Grants["removal"];
  /** False while a revision is being applied, and once the engine is stopping. */
  acting(): boolean;
  /** Why nothing may be drained, stopped or destroyed just now, if that is so. */
  disruptionsWait(): string | undefined;
  /** Tells the engine's listeners of a host's new status. */
  announce(host: HostController): void;
}

export function objectControllers({ controllers }: Context): ObjectController[] {
  return objectKinds.flatMap((kind) => [...controllers[kind].values()]);
}

export function emit(context: Context, about: Resource, event: HostEvent): void {
  context.report?.({ kind: "event", about, event });
  if (event.happening) context.history.note(context.history.itemOf(about, event.happening));
  if (!event.minor) context.store.emit(about, { type: event.type, reason: event.reason, message: event.message });
}

/** @param told Whether an event has said so already. */
export function reportState(
  context: Context,
  about: Resource,
  was: Summary | undefined,
  now: Summary,
  told = false,
): void {
  const { severity, reason, message, unseen = false } = now;
  if (was?.reason === reason && was.severity === severity) return;
  const alarming = severity === "blocked" && !unseen && !told;
  context.report?.({ kind: "state", about, was: was?.reason, reason, message, alarming });
}
