import { setTimeout as sleep } from "node:timers/promises";
import { kinds, type Providers } from "@hostwright/core";
import { contentTypes, hasStatus, type KubeApi } from "@hostwright/kube-watch";
import { collectionPath, crdsPath } from "../paths.ts";
import { crds } from "./crds.ts";

const servedWithinMs = 60_000;

/** Creates or updates the CRDs, and waits until they are served. It needs more rights than `rbacRules` gives. */
export async function installCrds(api: KubeApi, providers: Providers): Promise<void> {
  for (const crd of crds(providers)) {
    const applied = await api.request({
      method: "PATCH",
      path: `${crdsPath}/${crd.metadata.name}`,
      query: { fieldManager: "hostwright", force: true },
      contentType: contentTypes.apply,
      body: crd,
    });
    if (applied.kind !== "ok") throw new Error(`cannot install ${crd.metadata.name}: ${applied.message}`);
  }
  const deadline = performance.now() + servedWithinMs;
  for (const kind of kinds) {
    for (;;) {
      const listed = await api.request({ path: collectionPath(api.namespace, kind), query: { limit: 1 } });
      if (listed.kind === "ok") break;
      if (!hasStatus(listed, 404, 429, 503) || performance.now() > deadline)
        throw new Error(`the CRD of ${kind} is installed, but not served: ${listed.message}`);
      await sleep(50);
    }
  }
}
