import { type CloudObject, type ObjectSession, sameMark } from "@hostwright/core";
import { fault, ok, type Result } from "@hostwright/errors";
import { failed, fitting } from "@hostwright/provider-kit";
import type { Context } from "../observe.ts";
import { listServerGroups, ServerGroup } from "../server-groups.ts";
import { api, make, perform, readOne, remove } from "./calls.ts";
import { markIn, withMark } from "./marks.ts";
import { refusedWhileInUse } from "./session.ts";
import { recheckMs } from "./watcher.ts";

/** Nova's default quota of members. */
export const serverGroupSize = 10;

/** From this microversion on, a group has one `policy` in place of a list. */
const policyMinor = 64;

function toObject({ id, name, members }: ServerGroup): CloudObject {
  const usedBy = members.map((serverId) => ({ what: `server ${serverId}`, serverId }));
  return { id, name, mark: markIn(name), state: "settled", usedBy, details: {} };
}

export function serverGroups(context: Context): ObjectSession {
  const { clock, nova, settings } = context;
  /** The groups that were last found to be all that there are. While Nova shows just those, it is not asked for more. */
  let complete: { readonly ids: string; readonly until: number } | undefined;
  let doubtfulUntil = 0;
  const idsOf = (groups: readonly ServerGroup[]): string => groups.map(({ id }) => id).join();

  async function read(id: string): Promise<Result<CloudObject | undefined>> {
    const group = await readOne(context, api.serverGroups, fitting(ServerGroup), id);
    return group.ok ? ok(group.value && toObject(group.value)) : group;
  }

  return {
    read,

    async list() {
      const now = clock.now();
      const known = complete && now < complete.until && now >= doubtfulUntil ? complete : undefined;
      const groups = await listServerGroups(context, (page) => idsOf(page) === known?.ids);
      if (!groups.ok) return groups;
      if (idsOf(groups.value) !== known?.ids) complete = { ids: idsOf(groups.value), until: now + recheckMs };
      return ok(groups.value.map(toObject));
    },

    async create({ mark, deadline }) {
      const policy = settings?.softSpread ? "soft-anti-affinity" : "anti-affinity";
      const fields = nova.minor() >= policyMinor ? { policy } : { policies: [policy] };
      const outcome = await make(context, api.serverGroups, { name: withMark(mark), ...fields }, deadline);
      complete = undefined;
      if (outcome.kind !== "accepted") doubtfulUntil = clock.now() + recheckMs;
      return outcome;
    },

    /** Nova itself would delete a group that has members. */
    async delete({ object: { id, mark } }) {
      const operation = "delete server group";
      const group = await read(id);
      if (!group.ok) return failed(group.fault);
      if (group.value === undefined) return { kind: "accepted" };
      if (!sameMark(group.value.mark, mark))
        return failed(fault("Conflict", operation, `the mark on ${id} has changed`));
      return refusedWhileInUse(operation, group.value) ?? perform(context, [remove(api.serverGroups, id)]);
    },
  };
}
