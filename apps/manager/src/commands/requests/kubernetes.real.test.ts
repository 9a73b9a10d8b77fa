import { type Kube, kubeAvailable, startKube } from "@hostwright/lab/kube";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { cloudSite } from "../../../test/cloud-site.ts";
import { documents, hostwright, launch } from "../../../test/command.ts";

describe.skipIf(!kubeAvailable())("with the state in Kubernetes", () => {
  let kube: Kube;
  beforeAll(async () => {
    kube = await startKube();
    await kube.kubectl(["apply", "--server-side", "-f", "-"], (await hostwright(["crds"])).stdout);
    await kube.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  });
  afterAll(() => kube?.stop());

  test("status, plan, explain and requests work beside a running manager, and kubectl can ask too", async () => {
    const env = { KUBECONFIG: kube.kubeconfig };
    const site = await cloudSite({ storeFlags: ["--kubernetes", "--namespace", "default"], env });
    const kubectl = (args, stdin?) => kube.kubectl(["--namespace", "default", ...args], stdin);
    expect(await site.sync(site.host("a"), site.host("b"))).toMatchObject({ status: 0, stderr: "" });
    const byFlux = site.host("by-flux", {}, { labels: { "kustomize.toolkit.fluxcd.io/name": "fleet" } });
    await kubectl(["apply", "-f", "-"], documents([site.host("by-hand"), byFlux]));
    const manager = launch(["run", "--metrics-address", "0", ...site.flags], { env });
    onTestFinished(() => manager.child.kill() && manager.ended);
    await kubectl(["wait", "--for=condition=Ready", "--timeout=90s", "hosts", "--all"]);
    const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 100 });

    site.write(site.host("a", { powered: false }));
    const { items } = JSON.parse((await site.run("plan", site.inventory, "-o", "json")).stdout);
    expect(items.map(({ action, name }) => `${action} ${name}`)).toEqual(["orphan b", "orphan by-flux", "update a"]);
    expect((await site.items()).map(({ spec }) => spec.powered)).toEqual([undefined, undefined, undefined, undefined]);
    expect((await site.run("explain", "a")).stdout).toContain("live at the provider");

    expect((await site.run("maintain", "a", "--wait", "60s")).stdout).toContain("has taken the request.");
    await until(async () => (await site.items("a"))[0].status.phase === "Maintenance");
    await kubectl([
      "annotate",
      "--field-manager=hostwright-request",
      "--overwrite",
      "host",
      "b",
      "request.hostwright.dev/reboot=:1",
    ]);
    await until(() => site.simulator.deeds.some(({ kind, server }) => kind === "reset" && server.name === "b"));
  });
});
