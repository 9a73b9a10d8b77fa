import { expect, test } from "vitest";
import { coreDnsImage, kubeProxyImage } from "./addon-images.ts";

const usual = "registry.k8s.io/coredns/coredns";

test.each([
  ["v1.34.3", {}, `${usual}:v1.12.0`, `${usual}:v1.12.1`],
  ["v1.32.0", {}, `${usual}:v1.9.3`, `${usual}:v1.11.3`],
  ["v1.34.3", { imageRepository: "mirror:5000/k" }, "mirror:5000/k/coredns:v1.12.0", "mirror:5000/k/coredns:v1.12.1"],
  ["v1.34.3", { imageRepository: "a", dns: { imageRepository: "b" } }, "b/coredns:1.12.0", "b/coredns:v1.12.1"],
  ["v1.34.3", { dns: { imageTag: "v1.11.0" } }, `${usual}:v1.12.0`, `${usual}:v1.11.0`],
  ["v1.34.3", { dns: { disabled: true } }, `${usual}:v1.12.0`, undefined],
  ["v1.99.0", {}, `${usual}:v1.40.0`, undefined],
  ["v1.34.3", {}, `${usual}@sha256:00`, undefined],
])("CoreDNS at %s with %j, from %s", (version, configuration, present, expected) => {
  expect(coreDnsImage(version, configuration, present)).toBe(expected);
});

test("kube-proxy has the cluster's version and repository, unless it is turned off", () => {
  expect(kubeProxyImage("v1.34.3", { imageRepository: "mirror" })).toBe("mirror/kube-proxy:v1.34.3");
  expect(kubeProxyImage("v1.34.3", { proxy: { disabled: true } })).toBeUndefined();
});
