import { gzipSync } from "node:zlib";
import { secretFrom } from "@hostwright/core";
import { expect, test } from "vitest";
import { discreet } from "./discreet.ts";
import { SecretData } from "./secret-data.ts";

function secretData() {
  const stored = { boot: secretFrom([["user-data", gzipSync("password: swordfish\n")]]) };
  const data = new SecretData({ get: (name) => stored[name], locate: String, subscribe: () => () => {} });
  data.learnFrom({ userData: { secretRef: { name: "boot", key: "user-data" } } });
  return { data, stored };
}

const answering = (value) => async () => value;

test("a vendor's words are cleared at any depth and in any session, and names, ids and labels are not", async () => {
  const serverWith = (words) => ({
    id: "swordfish",
    notice: words,
    details: {
      lastError: words,
      maintenance: { reason: words },
      failure: { words },
      labels: { reason: "swordfish" },
      metadata: { message: "swordfish" },
    },
  });
  const plain = { id: "2", fault: { message: "no room" } };
  const session = discreet(
    {
      list: answering({ servers: [serverWith("bad swordfish"), plain] }),
      objects: { HostNetwork: { create: answering({ fault: { message: "swordfish" } }) } },
    },
    secretData().data,
  );
  const { servers } = await session.list();
  expect(servers[0]).toEqual(serverWith("bad [redacted]"));
  expect(servers[1]).toBe(plain);
  expect(await session.objects.HostNetwork.create()).toEqual({ fault: { message: "[redacted]" } });
});

test("so is what a provider throws", async () => {
  const session = discreet({ list: () => JSON.parse("swordfish") }, secretData().data);
  const { message, stack } = await session.list().catch((error) => error);
  expect(message).toContain("[redacted]");
  expect(stack).not.toContain("swordfish");
});

test("what a secret held before it changed stays hidden, and its other keys are not learnt", () => {
  const { data, stored } = secretData();
  stored.boot = { value: "password: marlin99", address: "https://bmc-17.example" };
  data.get("boot");
  expect(data.hideIn({ message: "swordfish, marlin99, https://bmc-17.example" })).toEqual({
    message: "[redacted], [redacted], https://bmc-17.example",
  });
});
