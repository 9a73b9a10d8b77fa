import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { Quotes } from "./quotes.ts";

const line = '  - echo "db <käse> & 100%25 s3cr3t\\n/Pa55" >> /etc/app.env';
const userData = `#cloud-config
# The configuration of the server
password: swordfish
chpasswd: {list: "root:hunter22"}
runcmd:
${line}
  - login correct horse battery staple
`;

function hide(message: string, ...secrets: string[]): string {
  const quotes = new Quotes();
  for (const secret of [userData, ...secrets]) quotes.learn(secret);
  return quotes.hide(message);
}

const base64 = (text: string | Buffer) => Buffer.from(text).toString("base64");
const inJson = (text: string) => JSON.stringify(text).slice(1, -1);

test.each([
  ["whole", userData.trim()],
  ["a line", line.trim()],
  ["a line cut short", line.slice(4, 30)],
  ["the middle of a line", line.slice(18, 40)],
  ["folded onto one line", userData.trim().replace(/\s+/g, " ")],
  ["in JSON", inJson(userData.trim())],
  ["in JSON twice", inJson(inJson(line.trim()))],
  ["in Go's JSON", inJson(line.trim()).replace(/[<>&ä]/g, (it) => `\\u00${it.charCodeAt(0).toString(16)}`)],
  ["in a URL", encodeURIComponent(line.trim())],
  ["in a form", new URLSearchParams({ a: line.trim() }).toString().slice(2)],
  ["in HTML", line.trim().replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&#34;")],
  ["in base64", base64(userData)],
  ...[1, 2, 3].map((cut) => [`in base64 from its character ${cut}`, base64(userData).slice(60 + cut, 100)]),
  ["in base64 twice", base64(`content: ${base64(line)}`)],
  ["gzipped and cut short", base64(gzipSync(userData)).slice(0, 80)],
  ["a password alone", "swordfish"],
  ["a word with digits alone", "hunter22"],
  ["plain words", "correct horse battery"],
])("a quote is hidden: %s", (_how, quote) => {
  expect(hide(`refused ⟨${quote}⟩ at byte 7`)).toBe("refused ⟨[redacted]⟩ at byte 7");
});

test("a short secret is hidden, also in base64", () => {
  expect(hide(`no user bear or ${base64("bear")}`, "bear\n")).toBe("no user [redacted] or [redacted]");
});

test.each([
  "No valid host was found. There are not enough hosts available.",
  "Invalid configuration: the server has no password (request req-4f1c2d9e-77aa-4b0e)",
  "GET /v1/servers/42?a=100%25 failed: \\n &amp; so on",
])("what only shares words with a secret is kept: %s", (message) => {
  expect(hide(message)).toBe(message);
});

test("a message that was seen before the secret is hidden after it", () => {
  const quotes = new Quotes();
  quotes.hide("swordfish");
  quotes.learn(userData);
  expect(quotes.hide("swordfish")).toBe("[redacted]");
});
