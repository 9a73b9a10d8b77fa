import type { Result } from "@hostwright/errors";
import { fitting, itemsOf, readAllPages } from "@hostwright/provider-kit";
import * as Type from "typebox";
import { type Client, Named } from "./client.ts";

export const ServerGroup = Type.Object({ ...Named.properties, members: Type.Array(Type.String()) });
export type ServerGroup = Type.Static<typeof ServerGroup>;

/**
 * Nova cuts this list at its page size without a word, and goes on only by offset. So each page begins with the last
 * group of the one before, which shows that no delete has let another slip by. A page with only that group is the end.
 * @param isAll Whether the first page is known to be the only one.
 */
export function listServerGroups(
  { nova }: Client,
  isAll?: (first: readonly ServerGroup[]) => boolean,
): Promise<Result<ServerGroup[]>> {
  const call = { operation: "list server groups", method: "GET", path: "/v2.1/os-server-groups" } as const;
  const seen = new Set<string>();
  let overlaps = false;
  let stepBack = 1;

  function nextAfter(offset: number, items: readonly ServerGroup[]): number | undefined {
    const joins = items[0] !== undefined && seen.has(items[0].id);
    if (offset > 0 && overlaps && !joins) {
      stepBack *= 2;
      return Math.max(offset - stepBack, 0);
    }
    const isEnd = items.length === 0 || (items.length === 1 && joins) || (seen.size === 0 && isAll?.(items));
    for (const { id } of items) seen.add(id);
    overlaps = items.length > 1;
    return isEnd ? undefined : offset + Math.max(items.length - 1, 1);
  }

  return readAllPages<ServerGroup, number>(call.operation, (offset) =>
    nova.send({ ...call, query: { offset } }, ({ json }) => {
      const items = itemsOf(json, "server_groups", fitting(ServerGroup));
      return { items, next: nextAfter(offset ?? 0, items) };
    }),
  );
}
