import { expect, test } from "vitest";
import { redact } from "./redact.ts";

const secret = 'pa ss"/w&rd\n';

test.each([
  ["as it is", secret],
  ["in JSON", JSON.stringify(secret).slice(1, -1)],
  ["in base64", btoa(secret)],
  ["in a URL", encodeURIComponent(secret)],
  ["in a form", new URLSearchParams({ a: secret }).toString().slice(2)],
])("a secret is hidden %s", (_how, spelling) => {
  expect(redact(`<${spelling}> <${spelling}>`, [undefined, secret])).toBe("<[redacted]> <[redacted]>");
});

test("a secret that holds another is hidden whole", () => {
  expect(redact("user: admin, password: hunter2", ["admin", "user: admin, password: hunter2"])).toBe("[redacted]");
});

test("a bootstrap token keeps only its id", () => {
  expect(redact("join --token abcdef.0123456789abcdef", [])).toBe("join --token abcdef.[redacted]");
});

test("a URL loses its query", () => {
  expect(redact("GET 'http://a.test/b?sig=c&d=e' and https://a.test/f?g. Why?", [])).toBe(
    "GET 'http://a.test/b?[redacted]' and https://a.test/f?[redacted]. Why?",
  );
});

test("a message is one line of bounded length, cut after its secrets are hidden", () => {
  expect(redact(" a\r\n\u001b[0mb ", ["a"])).toBe("a [0mb");
  expect(redact(`${"x".repeat(995)}hunter2`, ["hunter2"])).toBe(`${"x".repeat(995)}[reda…`);
});
