import type { CloudObject, ObjectProvider, ObjectSession } from "@hostwright/core";
import { fitting } from "@hostwright/provider-kit";
import * as Type from "typebox";
import type { Account } from "../account.ts";
import { Id } from "../client.ts";
import { Calls, commonOf, objectFields, serverUser } from "./calls.ts";

const GroupBody = Type.Object({ ...objectFields, servers: Type.Array(Id) });
type GroupBody = Type.Static<typeof GroupBody>;

function toGroup(body: GroupBody): CloudObject<undefined> {
  return { ...commonOf(body), usedBy: body.servers.map(serverUser), details: undefined };
}

/** A group has nothing that could differ. */
export const placementGroup: ObjectProvider = { diff: () => [] };

export function placementGroupSession(account: Account): ObjectSession {
  const calls = new Calls(account, "placement_groups", fitting(GroupBody), toGroup);
  return { ...calls.common, create: (task) => calls.create(task, { type: "spread" }) };
}
