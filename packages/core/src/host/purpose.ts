import { allowsReplacement, type Chores, listChores } from "./chores.ts";
import { installDrift } from "./fingerprint.ts";
import type { Order } from "./record.ts";
import type { Purpose, Turn } from "./turn.ts";

const none: Purpose = { verb: "none", reason: "it is as wanted" };

const orderReasons: Readonly<Record<Order["reason"], string>> = {
  roll: "its pool is being updated",
  "scale-down": "its pool is being scaled down",
  repair: "it is unhealthy",
  "pool removal": "its pool was removed, with deletionPolicy Delete",
  vanished: "its server is gone",
  request: "a person asked for it",
};

function counts({ record }: Turn, order?: Order): boolean {
  return record.ran === true && order?.reason !== "roll";
}

function destruction(turn: Turn, verb: "delete" | "wipe"): Purpose {
  const { wanted, record, found } = turn;
  const order = wanted.removing || wanted.pool === undefined ? undefined : record.retire;
  const cause = wanted.removing ? "it was removed, with deletionPolicy Delete" : `its state is ${wanted.state}`;
  // A running server that is adopted only to be destroyed counts too.
  const counted = counts(turn, order) || (found !== undefined && !found.mark && found.content === "installed");
  return { verb, reason: order ? orderReasons[order.reason] : cause, counted };
}

function replacement(turn: Turn, chores: Chores): Purpose | undefined {
  const { replace } = turn.record;
  const changes = chores.outdated;
  if (replace)
    return { verb: "replace", reason: orderReasons[replace.reason], changes, counted: counts(turn, replace) };
  if (!allowsReplacement(turn) || changes.length === 0) return undefined;
  return {
    verb: "replace",
    reason: "an install-time field changed, with updatePolicy Replace",
    changes,
    counted: counts(turn),
  };
}

function upkeep(turn: Turn, chores: Chores | undefined): Purpose {
  const changes = chores ? listChores(chores, turn.record.reboot === true) : [];
  return changes.length > 0 ? { verb: "update", reason: "it can change in place", changes } : none;
}

const vanished: Purpose = { verb: "recreate", reason: "the system that ran here is gone", counted: true };
const adoption: Purpose = { verb: "adopt", reason: "it is taken over as it is" };

function cloudPurpose(turn: Turn, chores: Chores | undefined): Purpose {
  const { wanted, record, found } = turn;
  if (wanted.state === "Absent") return found ? destruction(turn, "delete") : none;
  if (!found || !chores) {
    return record.ran && record.intent?.kind !== "delete" ? vanished : { verb: "create", reason: "it has no server" };
  }
  if (!found.mark) return adoption;
  if (record.intent?.kind === "rebuild" && record.intent.accepted)
    return { verb: "replace", reason: "it is being rebuilt" };
  if (!record.ran && found.server.state === "failed")
    return { verb: "replace", reason: "it failed before it ever ran" };
  return replacement(turn, chores) ?? upkeep(turn, chores);
}

function adopts({ wanted, record, found }: Turn): boolean {
  const content = found?.content ?? "unknown";
  if (record.intent?.kind === "adopt") return true;
  if (record.ran) return content === "unknown" || !found?.mark;
  const asked = wanted.spec.adopt !== undefined && record.adopted === undefined;
  return asked && (content === "unknown" || content === "installed");
}

function provisionedPurpose(turn: Turn, chores: Chores | undefined): Purpose {
  const { wanted, record, found } = turn;
  const install: Purpose = { verb: "create", reason: "nothing is installed" };
  if (found?.content !== "installed" || !chores) return record.ran ? vanished : install;
  if (record.intent?.kind === "wipe" && !record.ran) return { verb: "replace", reason: "its install failed" };
  if (record.intent?.kind !== "install") return replacement(turn, chores) ?? upkeep(turn, chores);
  // An install that failed at its last steps is begun again once its spec is corrected.
  const hash = found.mark?.hash;
  const changes = record.failure && hash ? installDrift(wanted, { hash }) : [];
  return changes.length > 0 || record.replace ? { verb: "replace", reason: "its install failed", changes } : install;
}

function hasMachine({ wanted, record, found }: Turn): boolean {
  const adoptee = found !== undefined && wanted.spec.adopt !== undefined && record.adopted === undefined;
  return found?.mark !== undefined || record.bound !== undefined || adoptee;
}

function physicalPurpose(turn: Turn, chores: Chores | undefined): Purpose {
  const { wanted, record, found } = turn;
  if (wanted.state === "Absent") return hasMachine(turn) ? destruction(turn, "delete") : none;
  const inspection: Purpose = { verb: "inspect", reason: "its hardware is not known" };
  if (wanted.state === "Inspected" && !record.ran && found?.content !== "installed") {
    return record.inspection === "done" && found ? upkeep(turn, chores) : inspection;
  }
  if (adopts(turn)) return adoption;
  if (wanted.state === "Inspected" || (wanted.poolRemoved && !record.retire && record.ran)) return none;
  const idle = !record.ran && (record.intent === undefined || record.intent.kind === "inspect");
  if (record.inspection === "due" && idle) return inspection;
  if (wanted.state === "Provisioned") return provisionedPurpose(turn, chores);
  return found?.content === "clean" && !record.intent && !record.claim
    ? upkeep(turn, chores)
    : destruction(turn, "wipe");
}

/** What this host needs, before any question of whether or when it may have it. */
export function purposeOf(turn: Turn, chores: Chores | undefined): Purpose {
  if (turn.record.maintenance && !turn.wanted.removing)
    return { verb: "maintain", reason: "a person is working on it" };
  return turn.wanted.provider.kind === "cloud" ? cloudPurpose(turn, chores) : physicalPurpose(turn, chores);
}
