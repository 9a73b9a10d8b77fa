import type { CloudObject, ObjectProvider, ObjectSession } from "@hostwright/core";
import type { Account } from "../account.ts";
import { Calls, commonOf, type ObjectBody, serverUser } from "./calls.ts";

interface GroupBody extends ObjectBody {
  readonly servers: readonly number[];
}

function toGroup(body: GroupBody): CloudObject<undefined> {
  return { ...commonOf(body), usedBy: body.servers.map(serverUser), details: undefined };
}

/** A group has nothing that could differ. */
export const placementGroup: ObjectProvider = { diff: () => [] };

export function placementGroupSession(account: Account): ObjectSession {
  const calls = new Calls(account, "placement_groups", toGroup);
  return { ...calls.common, create: (task) => calls.create(task, { type: "spread" }) };
}
