import { Agent, request as send } from "node:https";
import { json } from "node:stream/consumers";
import { connectUntrusted } from "@hostwright/kube-watch";
import { startKube } from "@hostwright/lab/kube";
import type { SigningRequest } from "../src/index.ts";

export const csrPath = "/apis/certificates.k8s.io/v1/certificatesigningrequests";

const certificates = ["certificates.k8s.io"];
const rules = [
  { apiGroups: [""], resources: ["nodes"], verbs: ["list", "watch"] },
  { apiGroups: certificates, resources: ["certificatesigningrequests"], verbs: ["list", "watch"] },
  { apiGroups: certificates, resources: ["certificatesigningrequests/approval"], verbs: ["update"] },
  {
    apiGroups: certificates,
    resources: ["signers"],
    resourceNames: ["kubernetes.io/kubelet-serving", "kubernetes.io/kube-apiserver-client-kubelet"],
    verbs: ["approve"],
  },
];

/** A control plane with a signer, and `api` with the rights that the README lists and no more. */
export async function startCluster() {
  const kube = await startKube({ controllers: ["csrsigning"] });
  const agent = new Agent({ ca: kube.caCert, keepAlive: true });

  /** As the administrator, or as whomever the headers impersonate. */
  function call(method: string, path: string, body?: object, as = {}) {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers = { authorization: `Bearer ${kube.token}`, "content-type": type, ...as };
    return new Promise((resolve, reject) => {
      send(kube.server + path, { method, agent, headers }, (response) =>
        json(response).then((answer) => (answer.status === "Failure" ? reject(answer) : resolve(answer)), reject),
      )
        .on("error", reject)
        .end(JSON.stringify(body));
    });
  }

  function file({ name, pem, signerName, usages, username, groups }: SigningRequest) {
    const body = { metadata: { name }, spec: { request: btoa(pem), signerName, usages } };
    return call("POST", csrPath, body, { "impersonate-user": username, "impersonate-group": groups });
  }

  const rbac = "/apis/rbac.authorization.k8s.io/v1";
  const bind = (name: string, subject: object) =>
    call("POST", `${rbac}/clusterrolebindings`, {
      metadata: { generateName: "test-" },
      roleRef: { kind: "ClusterRole", name },
      subjects: [subject],
    });
  await call("POST", `${rbac}/clusterroles`, { metadata: { name: "approver" }, rules });
  await bind("approver", { kind: "ServiceAccount", namespace: "approver", name: "approver" });
  await bind("system:node-bootstrapper", { kind: "Group", name: "system:bootstrappers" });
  const login = await kube.serviceAccount("approver", "approver");
  const api = await connectUntrusted(login.kubeconfigText);

  function stop() {
    api.close();
    agent.destroy();
    return kube.stop();
  }
  return { kube, login, api, call, file, stop };
}
