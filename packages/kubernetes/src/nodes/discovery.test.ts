import { expect, test } from "vitest";
import { whyUnreachable } from "./discovery.ts";

const judge = (host) => whyUnreachable(`https://${host}:6443`, "10.96.0.1");

test.each([
  "127.0.0.1",
  "127.8.0.1",
  "localhost",
  "LOCALHOST.",
  "a.localhost",
  "[::1]",
  "[::]",
  "0.0.0.0",
  "[::ffff:127.0.0.1]",
])("%s is a loopback address", (host) => expect(judge(host)).toBe("a loopback address"));

test.each([
  "10.96.0.1",
  "kubernetes",
  "kubernetes.default",
  "kubernetes.default.svc.corp",
  "api.tenant.svc",
  "api.tenant.svc.cluster.local",
])("%s is inside the cluster", (host) => expect(judge(host)).toBe("an address inside the cluster"));

test.each(["10.0.0.10", "[2001:db8::1]", "kubernetes.example.com", "api.svc.example.com"])(
  "%s may be reached",
  (host) => expect(judge(host)).toBeUndefined(),
);
