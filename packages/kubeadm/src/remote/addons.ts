import type { Configuration } from "@hostwright/core";
import { ok, type Result } from "@hostwright/errors";
import { contentTypes, type KubeApi } from "@hostwright/kube-watch";
import { coreDnsImage, kubeProxyImage } from "./addon-images.ts";
import { find, send } from "./kube.ts";

interface Workload {
  readonly spec: {
    readonly template: { readonly spec: { readonly containers: readonly { name: string; image: string }[] } };
  };
}

/** kubeadm gives the workload and its container one name. */
async function setImage(
  api: KubeApi,
  collection: string,
  name: string,
  choose: (present: string) => string | undefined,
): Promise<Result<void>> {
  const operation = `upgrade ${name}`;
  const path = `/apis/apps/v1/namespaces/kube-system/${collection}/${name}`;
  const found = await find<Workload>(api, operation, { path });
  if (!found.ok) return found;
  const present = found.value?.spec.template.spec.containers.find((container) => container.name === name)?.image;
  const image = present && choose(present);
  if (!image || image === present) return ok(undefined);
  const body = { spec: { template: { spec: { containers: [{ name, image }] } } } };
  const patched = await send(api, operation, { method: "PATCH", path, body, contentType: contentTypes.strategicPatch });
  return patched.ok ? ok(undefined) : patched;
}

export async function upgradeAddons(api: KubeApi, version: string, settings: Configuration): Promise<Result<void>> {
  const proxy = await setImage(api, "daemonsets", "kube-proxy", () => kubeProxyImage(version, settings));
  if (!proxy.ok) return proxy;
  return setImage(api, "deployments", "coredns", (present) => coreDnsImage(version, settings, present));
}
