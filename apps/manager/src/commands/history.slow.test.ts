import { connectUntrusted } from "@hostwright/kube-watch";
import { openKubernetesStore } from "@hostwright/kubernetes";
import { type Kube, kubeAvailable, startKube } from "@hostwright/lab/kube";
import { afterAll, beforeAll, describe, onTestFinished, test } from "vitest";
import { cloudSite } from "../../test/cloud-site.ts";
import { hostwright } from "../../test/command.ts";
import { tellOfAWeek, tellWhoDestroyedWhat } from "../../test/history-story.ts";

describe.skipIf(!kubeAvailable())("with the state in Kubernetes", () => {
  let kube: Kube;
  beforeAll(async () => {
    kube = await startKube();
    await kube.kubectl(["apply", "--server-side", "-f", "-"], (await hostwright(["crds"])).stdout);
    await kube.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  });
  afterAll(() => kube?.stop());

  test("one command says which servers were destroyed, by which commit and on whose approval", async () => {
    await kube.kubectl(["create", "namespace", "history"]);
    const env = { KUBECONFIG: kube.kubeconfig, HOSTWRIGHT_ACTOR: "the-approver" };
    await tellWhoDestroyedWhat(await cloudSite({ storeFlags: ["--kubernetes", "--namespace", "history"], env }));
  });

  test("it says so after a week of work by seven managers", async () => {
    await kube.kubectl(["create", "namespace", "week"]);
    const env = { KUBECONFIG: kube.kubeconfig };
    const site = await cloudSite({ storeFlags: ["--kubernetes", "--namespace", "week"], env });
    const api = await connectUntrusted(kube.login(kube.token, { namespace: "week" }).kubeconfigText);
    const store = openKubernetesStore(api);
    onTestFinished(() => store.close().then(() => api.close()));
    await tellOfAWeek(site, store);
  });
});
