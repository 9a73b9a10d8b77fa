import { expect, test } from "vitest";
import { checkPin } from "./account-pin.ts";

const putBack = { metadata: { name: "metal", uid: "uid-1" }, spec: { type: "ironic", fleet: "main" } };
const unseen = { hostProvider: putBack, credential: "ours", recorded: "unseen", entropy: "first" };

test("a HostProvider that has no pin, and sees no recorded server, keeps its hold until that is approved", () => {
  const frozen = checkPin(unseen);
  const later = { ...unseen, entropy: "second" };
  expect(checkPin(later)).toEqual(frozen);
  expect(checkPin({ ...later, approval: frozen.hold.id }).kind).toBe("accepted");
  expect(checkPin({ ...later, approval: frozen.hold.id, credential: "another" }).kind).toBe("frozen");
});
