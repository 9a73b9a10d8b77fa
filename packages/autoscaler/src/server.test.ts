import { status } from "@grpc/grpc-js";
import { hour } from "@hostwright/core";
import { expect, onTestFinished, test } from "vitest";
import { connect, decodeNode, makeKeys } from "../test/client.ts";
import { serveAutoscaler, tlsOptionsOf } from "./index.ts";

const own = makeKeys("main", "somebody");
const other = makeKeys("main");
const ok = (value?) => ({ kind: "ok", value });

const template = {
  name: "workers-template",
  labels: { tier: "web" },
  annotations: { note: "é" },
  taints: [{ key: "gpu", value: "yes", effect: "NoSchedule" }],
  capacity: { cpu: "2", memory: "4096Mi" },
  allocatable: { cpu: "2" },
};
const workers = { name: "workers", min: 1, max: 30, target: 4, provisioningTimeoutMs: hour, template };

async function serve(clusters = ["main"]) {
  const [asked, problems] = [[], []];
  const groupsOf = (cluster) => ({
    list: () => ok([{ ...workers, name: `${cluster}-workers` }]),
    get: (name) => ({ workers: ok(workers), unsized: ok({}) })[name] ?? { kind: "notFound", message: "no such pool" },
    groupOf: ({ name, providerID }) => ok(name === "a" && providerID === "hcloud://1" ? workers : undefined),
    instances: () =>
      ok([
        { id: "hcloud://1", state: "running" },
        { id: "hcloud://2", state: "deleting" },
        { id: "b", state: "creating", error: { code: "Quota", message: "Full.", outOfResources: true } },
        { id: "c", state: "creating", error: { code: "InvalidSpec", message: "No image.", outOfResources: false } },
      ]),
    async scale(name, request, withinMs) {
      asked.push({ name, ...request, inTime: withinMs > 0 && withinMs < 5000 });
      return request.delta === 99 ? { kind: "refused", message: "too many" } : ok();
    },
  });
  const server = await serveAutoscaler({
    address: { host: "127.0.0.1", port: 0 },
    clusters: () => new Map(clusters.map((name) => [name, groupsOf(name)])),
    onProblem: (message) => problems.push(message),
  });
  server.useKeys(tlsOptionsOf(own.secret));
  onTestFinished(() => server.close());
  function client(keys?) {
    const connected = connect(`127.0.0.1:${server.address.port}`, keys);
    onTestFinished(connected.close);
    return connected.call;
  }
  return { server, client, call: client(own.clients[0]), asked, problems };
}

test("what is read arrives under the autoscaler's names", async () => {
  const { call } = await serve();
  const group = { id: "workers", minSize: 1, maxSize: 30, debug: "HostPool workers" };
  expect(await call("NodeGroups")).toMatchObject({ nodeGroups: [{ id: "main-workers", minSize: 1, maxSize: 30 }] });
  const node = { name: "a", providerID: "hcloud://1", labels: { a: "b" }, annotations: { c: "d" } };
  expect(await call("NodeGroupForNode", { node })).toEqual({ nodeGroup: group });
  expect((await call("NodeGroupForNode", { node: { name: "b" } })).nodeGroup.id).toBe("");
  expect(await call("NodeGroupTargetSize", { id: "workers" })).toEqual({ targetSize: 4 });
  const { instances } = await call("NodeGroupNodes", { id: "workers" });
  expect(instances.map(({ id, status }) => [id, status.instanceState, status.errorInfo])).toEqual([
    ["hcloud://1", 1, null],
    ["hcloud://2", 3, null],
    ["b", 2, { errorCode: "Quota", errorMessage: "Full.", instanceErrorClass: 1 }],
    ["c", 2, { errorCode: "InvalidSpec", errorMessage: "No image.", instanceErrorClass: 99 }],
  ]);
  expect(await call("GPULabel")).toEqual({ label: "hostwright.dev/accelerator" });
  expect(await call("GetAvailableGPUTypes")).toEqual({ gpuTypes: {} });
  expect([await call("Refresh"), await call("Cleanup")]).toEqual([{}, {}]);
});

test("the template is a Node in Kubernetes' protobuf", async () => {
  const { call } = await serve();
  const { nodeBytes } = await call("NodeGroupTemplateNodeInfo", { id: "workers" });
  expect(decodeNode(nodeBytes)).toEqual({
    metadata: { name: "workers-template", labels: template.labels, annotations: template.annotations },
    spec: { taints: template.taints },
    status: {
      capacity: { cpu: { string: "2" }, memory: { string: "4096Mi" } },
      allocatable: { cpu: { string: "2" } },
      conditions: [{ type: "Ready", status: "True" }],
    },
  });
});

test("options are given only where the autoscaler's own leave too little time to install a machine", async () => {
  const { call } = await serve();
  const defaults = {
    scaleDownUtilizationThreshold: 0.5,
    scaleDownGpuUtilizationThreshold: 0.25,
    zeroOrMaxNodeScaling: false,
    ignoreDaemonSetsUtilization: true,
    scaleDownUnneededDuration: { seconds: 600, nanos: 0 },
    scaleDownUnreadyDuration: { seconds: 1200, nanos: 5 },
  };
  async function optionsOf(id, seconds) {
    const request = { id, defaults: { ...defaults, MaxNodeProvisionDuration: { seconds } } };
    return (await call("NodeGroupGetOptions", request)).nodeGroupAutoscalingOptions;
  }
  expect(await optionsOf("workers", 900)).toEqual({
    ...defaults,
    MaxNodeProvisionDuration: { seconds: 3600, nanos: 0 },
  });
  expect([await optionsOf("workers", 3600), await optionsOf("unsized", 900)]).toEqual([null, null]);
});

test("changes are passed on with less time than the caller has", async () => {
  const { call, asked } = await serve();
  const nodes = [{ name: "a", providerID: "hcloud://1" }];
  await call("NodeGroupIncreaseSize", { id: "workers", delta: 3 });
  await call("NodeGroupDecreaseTargetSize", { id: "workers", delta: -2 });
  await call("NodeGroupDeleteNodes", { id: "workers", nodes });
  expect(asked).toEqual(
    [
      { kind: "increase", delta: 3 },
      { kind: "decrease", delta: -2 },
      { kind: "delete", nodes },
    ].map((request) => ({ name: "workers", inTime: true, ...request })),
  );
});

test.each([
  ["NodeGroupIncreaseSize", { id: "workers", delta: 99 }, status.FAILED_PRECONDITION],
  ["NodeGroupTargetSize", { id: "others" }, status.NOT_FOUND],
  ["NodeGroupForNode", {}, status.INVALID_ARGUMENT],
  ["NodeGroupTemplateNodeInfo", { id: "unsized" }, status.UNIMPLEMENTED],
  ["PricingNodePrice", {}, status.UNIMPLEMENTED],
])("%s of %j fails with code %i", async (name, request, code) => {
  await expect((await serve()).call(name, request)).rejects.toMatchObject({ code });
});

test("a client gets through only with a certificate of the secret's present authority", async () => {
  const { server, client, call, asked, problems } = await serve();
  const grow = (through) => through("NodeGroupIncreaseSize", { id: "workers", delta: 1 });
  const { ca } = own.clients[0];
  for (const keys of [undefined, { ca }, { ...other.clients[0], ca }])
    await expect(grow(client(keys))).rejects.toMatchObject({ code: status.UNAVAILABLE });
  expect([asked.length, problems.length >= 3]).toEqual([0, true]);
  await grow(call);

  server.useKeys(tlsOptionsOf(other.secret));
  await grow(client(other.clients[0]));
  await expect(grow(call)).rejects.toThrow();
  server.useKeys(undefined);
  await expect(grow(client(other.clients[0]))).rejects.toThrow();
  expect(asked).toHaveLength(2);
});

test("among several clusters, the certificate says whose autoscaler it is", async () => {
  const { client, call } = await serve(["edge", "main"]);
  expect((await call("NodeGroups")).nodeGroups[0].id).toBe("main-workers");
  await expect(client(own.clients[1])("NodeGroups")).rejects.toMatchObject({
    code: status.PERMISSION_DENIED,
    details: expect.stringContaining('it is "somebody"'),
  });
});

test.each([
  [{ "ca.crt": "" }, "it lacks ca.crt"],
  [{ "ca.crt": "text" }, "ca.crt is no certificate"],
  [{ "tls.key": other.secret["tls.key"] }, "no certificate with its key"],
])("a secret that cannot be used says why (%#)", (changes, words) => {
  expect(() => tlsOptionsOf({ ...own.secret, ...changes })).toThrow(words);
});
