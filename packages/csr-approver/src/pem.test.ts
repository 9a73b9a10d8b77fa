import fc from "fast-check";
import { expect, test } from "vitest";
import { kubeletRequest, parseRequest } from "./index.ts";
import { toPem } from "./pem.ts";

const { pem } = await kubeletRequest({ nodeName: "web-1", addresses: ["10.0.0.1"] });
const original = await parseRequest(pem);
const der = Buffer.from(pem.replace(/-----.*-----/g, ""), "base64");

test("what was asked for is what is read", async () => {
  const addresses = fc.array(fc.ipV4(), { maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(fc.domain(), fc.array(fc.domain(), { maxLength: 4 }), addresses, async (nodeName, dns, ips) => {
      const request = await kubeletRequest({ nodeName, dnsNames: dns, addresses: ips });
      expect((await parseRequest(request.pem)).claims).toMatchObject({
        commonNames: [`system:node:${nodeName}`],
        altNames: [...dns.map((value) => ({ kind: "DNS", value })), ...ips.map((value) => ({ kind: "IP", value }))],
        signature: "valid",
      });
    }),
  );
});

test("arbitrary text and bytes are unreadable, and never an exception", async () => {
  const input = fc.oneof(fc.string({ unit: "binary" }), fc.uint8Array({ maxLength: 400 }).map(toPem));
  await fc.assert(fc.asyncProperty(input, async (text) => (await parseRequest(text)).kind === "unreadable"));
});

test("no damage changes the claims and keeps the signature valid", async () => {
  const edits = fc.array(fc.tuple(fc.nat(der.length - 1), fc.nat(255)), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(edits, async (changes) => {
      const damaged = Uint8Array.from(der);
      for (const [at, byte] of changes) damaged[at] = byte;
      const parsed = await parseRequest(toPem(damaged));
      if (parsed.claims?.signature === "valid") expect(parsed).toEqual(original);
    }),
    { numRuns: 500 },
  );
});

test("line ends and a byte order mark make no difference", async () => {
  expect(original.kind).toBe("readable");
  expect(await parseRequest(`\uFEFF${pem.replaceAll("\n", "\r\n")}\r\n`)).toEqual(original);
});

test("an oversized request is refused unread", async () => {
  expect((await parseRequest(toPem(new Uint8Array(100_000)))).reason).toContain("the limit is 65536");
});
