import { ok } from "@hostwright/errors";
import { expect, test } from "vitest";
import { listServerGroups } from "./server-groups.ts";

/** Nova's pages by offset. `change` runs before each request but the first. */
async function listed(ids: string[], size: number, change = (_request: number) => {}) {
  let requests = 0;
  const send = async ({ query: { offset = 0 } }, decode) => {
    if (++requests > 1) change(requests);
    const server_groups = ids.slice(offset, offset + size).map((id) => ({ id, name: id, members: [] }));
    return ok(decode({ json: { server_groups } }));
  };
  return (await listServerGroups({ nova: { send } })).value
    .map(({ id }) => id)
    .sort()
    .join("");
}

test.each([1, 2, 4, 20])("pages of %i add up", async (size) => {
  expect([await listed([], size), await listed([..."abcdefghi"], size)]).toEqual(["", "abcdefghi"]);
});

test.each([1, 2, 4])("no group slips by when %i on a page already read are deleted", async (count) => {
  for (const at of [2, 3]) {
    const ids = [..."abcdefghi"];
    expect(await listed(ids, 4, (request) => request === at && ids.splice(0, count))).toBe("abcdefghi");
  }
});

test("a delete before every request does not stop the listing", async () => {
  const ids = [..."abcdefghijklmnopqrstuvwxyz"];
  expect(await listed(ids, 8, () => ids.shift())).toBe("abcdefghijklmnopqrstuvwxyz");
});
