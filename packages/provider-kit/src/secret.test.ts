import { expect, test } from "vitest";
import { endpointOf, requiredLine } from "./secret.ts";

test.each(["a b ", "a b \n", "\uFEFFa b \r\n\r\n"])("%j is read as one line", (token) => {
  expect(requiredLine({ token }, "token")).toEqual({ ok: true, value: "a b " });
});

test.each([{}, { token: "\n" }, { token: "hunter2\nmore" }])("%j is refused by its key's name", (secret) => {
  const { fault } = requiredLine(secret, "token");
  expect(fault).toMatchObject({ class: "Credentials", message: expect.stringContaining('"token"') });
  expect(fault.message).not.toContain("hunter2");
});

test("the secret's endpoint goes before the vendor's", () => {
  const standard = "https://api.example/v1";
  expect(endpointOf({ endpoint: "http://127.0.0.1:1/v1\n" }, standard).value).toBe("http://127.0.0.1:1/v1");
  expect([endpointOf({}, standard).value, endpointOf({}).ok]).toEqual([standard, false]);
});

test.each([
  "",
  "\n",
  "api.example",
  "file:///v1",
  "https://u:hunter2@api.example",
  "https://api.example?a",
  "https://api.example/#a",
])("%j is no endpoint, and does not fall back to the vendor's", (endpoint) => {
  const result = endpointOf({ endpoint }, "https://api.example/v1");
  expect(result).toMatchObject({ ok: false, fault: { class: "Credentials" } });
  expect(result.fault.message).not.toContain("hunter2");
});
