import { kubeAvailable } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startNodeLab } from "../../test/node-lab.ts";

const pods = "/api/v1/namespaces/default/pods";
const exclusion = "node.kubernetes.io/exclude-from-external-load-balancers";
const drained = { kind: "drained" };
const none = { labels: {}, annotations: {}, taints: [] };

describe.skipIf(!kubeAvailable())("a drain on a real API server", () => {
  let lab: Awaited<ReturnType<typeof startNodeLab>>;
  beforeAll(async () => {
    lab = await startNodeLab();
  });
  afterAll(() => lab?.stop());

  const progress = async (node, options?) => (await lab.cluster.drain(node, options)).value;
  const metadataOf = async ({ name }) => (await lab.call("GET", `/api/v1/nodes/${name}`)).metadata;
  const endPod = (name) => lab.call("DELETE", `${pods}/${name}`, { gracePeriodSeconds: 0 });

  async function evicted({ name }) {
    const { items } = await lab.call("GET", `${pods}?fieldSelector=spec.nodeName=${name}`);
    return items.filter(({ metadata }) => metadata.deletionTimestamp).map(({ metadata }) => metadata.name);
  }

  /** Plays the kubelet and a controller that puts each evicted pod back. Gives the number of evictions. */
  async function drainAgainstController(node, pod) {
    await lab.addPod(node.name, `${node.name}-0`, { owner: node.name, ...pod });
    let evictions = 0;
    for (; evictions < 5 && (await progress(node)).kind !== "drained"; evictions++) {
      const [name] = await evicted(node);
      if (!name) break;
      await endPod(name);
      await lab.addPod(node.name, `${node.name}-${evictions + 1}`, { owner: node.name, ...pod });
    }
    return evictions;
  }

  test.each([
    ["tolerates every taint", "all", [{ operator: "Exists" }], 1],
    ["tolerates the cordon", "one", [{ key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" }], 1],
    ["names its Node", "named", [{ operator: "Exists", effect: "NoExecute" }], 2],
  ])("a pod that %s gets its chance to move, and is then passed over", async (_what, name, tolerations, expected) => {
    const node = await lab.addNode(name);
    expect(await drainAgainstController(node, { spec: { tolerations } })).toBe(expected);
    expect([await progress(node), await evicted(node)]).toEqual([drained, []]);

    await lab.cluster.uncordon(node);
    expect((await progress(node)).kind).toBe("pods");
    expect(await evicted(node)).toHaveLength(1);
  });

  test("a manager that has lost its lease neither cordons, evicts nor deletes", async () => {
    const node = await lab.addNode("fenced");
    await lab.addPod(node.name, "fenced-0", { owner: node.name });
    const fence = () => "the lease is lost";
    const refused = (operation) => ({ ok: false, fault: { class: "Transient", operation, message: fence() } });
    expect(await lab.cluster.drain(node, { fence })).toEqual(refused("cordon Node fenced"));
    await lab.call("PATCH", "/api/v1/nodes/fenced", { spec: { unschedulable: true } });
    expect(await lab.cluster.drain(node, { fence })).toEqual(refused("evict pod default/fenced-0"));
    expect(await lab.cluster.deleteNode(node, fence)).toEqual(refused("delete Node fenced"));
    expect([await evicted(node), (await metadataOf(node)).name]).toEqual([[], "fenced"]);
  });

  test("a pod that comes back is named for as long as its budget cannot spare it", async () => {
    const node = await lab.addNode("back");
    const labels = { app: "back" };
    await drainAgainstController(node, { metadata: { labels }, spec: { tolerations: [{ operator: "Exists" }] } });
    const budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
    const spec = { minAvailable: 1, selector: { matchLabels: labels } };
    await lab.call("POST", budgets, { metadata: { name: "back" }, spec });
    expect((await progress(node)).message).toBe(
      "Draining back: pod default/back-1 comes back in spite of the cordon, and is held by disruption budget default/back.",
    );

    await lab.addPod("elsewhere", "back-twin", { metadata: { labels } });
    await eventually("the budget to allow it", async () => (await progress(node)).kind === "drained");
    expect([await progress(node), await evicted(node)]).toEqual([drained, []]);
    expect((await lab.call("GET", `${budgets}/back`)).status.disruptionsAllowed).toBe(1);
  });

  test("a pod with no controller holds the drain, unless it is forced", async () => {
    const node = await lab.addNode("bare");
    const metadata = { ownerReferences: [] };
    await lab.addPod("bare", "debug", { metadata });
    await lab.addPod("bare", "finished", { metadata, phase: "Succeeded" });
    await lab.addPod("bare", "web");
    expect((await progress(node)).message).toMatch(
      /^Draining bare: pod default\/debug has no controller.*drain\.force/,
    );
    await endPod("web");
    expect([(await progress(node)).kind, await evicted(node)]).toEqual(["pods", []]);

    await progress(node, { force: true });
    expect(await evicted(node)).toEqual(["debug"]);
    await endPod("debug");
    expect(await progress(node)).toEqual(drained);
  });

  test("node-critical pods go once the others have ended", async () => {
    const node = await lab.addNode("critical");
    await lab.addPod("critical", "network", { spec: { priorityClassName: "system-node-critical" } });
    await lab.addPod("critical", "shop");
    for (const _round of [1, 2]) await progress(node);
    expect(await evicted(node)).toEqual(["shop"]);
    await endPod("shop");
    expect([(await progress(node)).kind, await evicted(node)]).toEqual(["pods", ["network"]]);
    await endPod("network");
    expect(await progress(node)).toEqual(drained);
  });

  test("our cordon takes the Node out of load balancers, and leaves no trace", async () => {
    const node = await lab.addNode("balanced");
    await progress(node);
    await lab.kube.kubectl(["uncordon", "balanced"]);
    await progress(node);
    const { labels, resourceVersion } = await metadataOf(node);
    expect(labels).toEqual({ [exclusion]: "true" });
    await progress(node);
    expect((await metadataOf(node)).resourceVersion).toBe(resourceVersion);
    await lab.cluster.uncordon(node);
    const after = await metadataOf(node);
    expect([after.labels, after.annotations]).toEqual([undefined, undefined]);
  });

  test("an exclusion that somebody else or the inventory wants outlasts the cordon", async () => {
    const labels = { [exclusion]: "" };
    const [theirs, asked] = [await lab.addNode("theirs", { metadata: { labels } }), await lab.addNode("asked")];
    for (const node of [theirs, asked]) await progress(node);
    await lab.cluster.configure(asked, "", { ...none, labels });
    for (const node of [theirs, asked]) {
      await lab.cluster.uncordon(node);
      expect((await metadataOf(node)).labels).toEqual(labels);
    }
  });

  test("a cordon from before the exclusion existed gains it", async () => {
    const metadata = { annotations: { "hostwright.dev/cordoned": "true" } };
    const node = await lab.addNode("older", { metadata, spec: { unschedulable: true } });
    await progress(node);
    expect((await metadataOf(node)).labels).toEqual({ [exclusion]: "true" });
    await lab.cluster.uncordon(node);
    expect((await metadataOf(node)).labels).toBeUndefined();
  });
});
