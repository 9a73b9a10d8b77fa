import { expect, test } from "vitest";
import { proxyFor, through } from "./index.ts";

const env = { HTTPS_PROXY: "http://me:hunter2@secure.test:3128", http_proxy: "plain.test:8080" };

test("each scheme has its own variable, in either case, and http:// is assumed", () => {
  expect(through(proxyFor("https://api.test", env), "refused")).toBe("refused (through the proxy secure.test:3128)");
  expect(proxyFor("http://api.test", env).href).toBe("http://plain.test:8080/");
  expect(proxyFor("https://api.test", { HTTP_PROXY: "plain.test" })).toBeUndefined();
});

test.each([
  ["", "https://localhost:6443", "https://notlocalhost"],
  ["", "https://127.0.0.2", "https://192.0.2.1"],
  ["", "https://[::1]:6443", "https://[2001:db8::1]"],
  ["Corp.test", "https://corp.test", "https://notcorp.test"],
  ["a.test, corp.test", "https://ironic.corp.test:6385", "https://corp.test.example"],
  [".svc", "https://kubernetes.default.svc", "https://svc"],
  ["*.corp.test", "https://a.corp.test", "https://corp.test"],
  ["corp.test:443", "https://corp.test", "https://corp.test:5000"],
  ["192.0.2.0/25", "https://192.0.2.1:443", "https://192.0.2.200"],
  ["192.0.2.1:6443", "https://192.0.2.1:6443", "https://192.0.2.1"],
  ["2001:db8::/64", "https://[2001:db8::1]", "https://[2001:db8:1::1]"],
  ["[2001:db8::1]:443,2001:db8::2", "https://[2001:db8::1]", "https://[2001:db8::1]:444"],
  ["192.0.2.0/99,192.0.2.0/,2.1,192.0.2.7", "https://192.0.2.7", "https://192.0.2.1"],
])("with NO_PROXY=%j, %s is reached directly and %s is not", (NO_PROXY, direct, proxied) => {
  expect(proxyFor(direct, { ...env, NO_PROXY })).toBeUndefined();
  expect(proxyFor(proxied, { ...env, no_proxy: NO_PROXY })?.host).toBe("secure.test:3128");
});

test("NO_PROXY=* turns the proxy off, even one that is not valid", () => {
  expect(proxyFor("https://api.test", { HTTPS_PROXY: "::", NO_PROXY: "*" })).toBeUndefined();
});

test.each([
  "ftp://me:hunter2@proxy.test",
  "me:hunter2@proxy.test:port",
  "http://hunter2:12#3@proxy.test",
  "me:hunter2%@proxy.test",
])("%s is refused without being quoted", (HTTPS_PROXY) =>
  expect(() => proxyFor("https://api.test", { HTTPS_PROXY })).toThrow(/^HTTPS_PROXY is not(?!.*hunter2)/),
);
