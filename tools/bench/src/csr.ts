import { Agent, request } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type HostLookup,
  kubeletRequest,
  kubernetesNodes,
  kubernetesRequests,
  memoryFacts,
  startApprover,
} from "@hostwright/csr-approver";
import { connectUntrusted, type KubeObject, watchCollection } from "@hostwright/kube-watch";
import { type Kube, startKube } from "@hostwright/lab/kube";
import { count, median, type Row, seconds } from "./row.ts";

const path = "/apis/certificates.k8s.io/v1/certificatesigningrequests";

/** Files a request as this node's kubelet. */
function fileAs(kube: Kube, agent: Agent, node: string, body: object): Promise<void> {
  const as = { "impersonate-user": `system:node:${node}`, "impersonate-group": "system:nodes" };
  const headers = { authorization: `Bearer ${kube.token}`, "content-type": "application/json", ...as };
  return new Promise((resolve, reject) => {
    request(kube.server + path, { method: "POST", agent, headers }, (reply) => {
      reply
        .resume()
        .on("end", () => (reply.statusCode === 201 ? resolve() : reject(new Error(`HTTP ${reply.statusCode}`))));
    })
      .on("error", reject)
      .end(JSON.stringify(body));
  });
}

/** From filing a request at a real API server until a watch sees it approved. */
export async function* csrRows(): AsyncIterable<Row> {
  const kube = await startKube({ controllers: [] });
  const api = await connectUntrusted(kube.kubeconfigText);
  const hosts = memoryFacts<HostLookup>([]);
  const approver = startApprover({ requests: kubernetesRequests(api), nodes: kubernetesNodes(api), hosts });
  const approvals = new Map<string, () => void>();
  const watch = watchCollection<KubeObject & { status?: { conditions?: unknown } }>(api, {
    path,
    onPut: ({ metadata, status }) => void (status?.conditions && approvals.get(metadata.name)?.()),
    onRemove: () => {},
  });
  const agent = new Agent({ ca: kube.caCert, keepAlive: true });

  async function prepare(name: string): Promise<{ know(): void; file(): Promise<void>; approved: Promise<void> }> {
    const { pem, signerName, usages } = await kubeletRequest({ nodeName: name, addresses: ["10.0.0.5"] });
    return {
      know: () => hosts.set(name, [{ name, addresses: [{ address: "10.0.0.5" }], providerIDs: "any" }]),
      file: () => fileAs(kube, agent, name, { metadata: { name }, spec: { request: btoa(pem), signerName, usages } }),
      approved: new Promise((resolve) => approvals.set(name, resolve)),
    };
  }

  try {
    const alone: number[] = [];
    const late: number[] = [];
    for (const number of count(30)) {
      const [known, early] = [await prepare(`known-${number}`), await prepare(`early-${number}`)];
      known.know();
      alone.push(await seconds(() => Promise.all([known.file(), known.approved])));
      await early.file().then(() => sleep(50));
      late.push(await seconds(() => Promise.all([early.know(), early.approved])));
    }
    const burst = await Promise.all(count(50).map((number) => prepare(`burst-${number}`)));
    for (const { know } of burst) know();
    const last = await seconds(() => Promise.all(burst.flatMap(({ file, approved }) => [file(), approved])));
    yield { measure: "CSR alone, median", value: 1000 * median(alone), unit: "ms", limit: 19 };
    yield { measure: "CSR, the last of a burst of 50", value: last, unit: "s", limit: 0.425 };
    yield { measure: "CSR whose host is known late, median", value: 1000 * median(late), unit: "ms", limit: 100 };
  } finally {
    watch.stop();
    await approver.stop();
    api.close();
    agent.destroy();
    await kube.stop();
  }
}
