import { type KubeApi, type KubeFailure, type KubeObject, type Watch, watchCollection } from "@hostwright/kube-watch";
import type { NodeSource, SigningRequest } from "./facts.ts";
import type { RequestListener, RequestSource } from "./request-source.ts";

interface Csr {
  readonly metadata: KubeObject["metadata"] & { readonly uid: string; readonly creationTimestamp: string };
  readonly spec: Pick<SigningRequest, "signerName" | "expirationSeconds"> &
    Partial<Pick<SigningRequest, "username" | "groups" | "usages">> & { readonly request: string };
  readonly status?: { readonly conditions?: readonly { readonly type: string }[]; readonly certificate?: string };
}

interface Node extends KubeObject {
  readonly spec?: { readonly providerID?: string };
}

export interface SourceOptions {
  /** Hears why a watch broke. It mends itself. */
  readonly onProblem?: (message: string) => void;
}

export interface KubernetesRequests extends RequestSource {
  /** Whether the requests are still being listed, and nothing has gone wrong with that. */
  isStarting(): boolean;
}

const csrPath = "/apis/certificates.k8s.io/v1/certificatesigningrequests";

function stateOf({ status }: Csr): SigningRequest["state"] {
  const types = status?.conditions?.map(({ type }) => type) ?? [];
  if (types.includes("Denied") || types.includes("Failed")) return "closed";
  return types.includes("Approved") || status?.certificate ? "approved" : "pending";
}

/** A pending request is held whole, since an answer sends it back. */
function shrinkCsr(csr: Csr): Csr {
  const { conditions, certificate } = csr.status ?? {};
  if (stateOf(csr) === "pending") return csr;
  return { ...csr, spec: { ...csr.spec, request: "" }, status: { conditions, certificate: certificate && "issued" } };
}

function requestOf(csr: Csr): SigningRequest {
  const { name, uid, creationTimestamp } = csr.metadata;
  const { signerName, username = "", groups = [], usages = [], expirationSeconds, request } = csr.spec;
  const pem = Buffer.from(request, "base64").toString();
  const createdAt = Date.parse(creationTimestamp);
  return { name, uid, createdAt, state: stateOf(csr), signerName, username, groups, usages, expirationSeconds, pem };
}

function reporter(what: string, { onProblem }: SourceOptions): (failure: KubeFailure) => void {
  return ({ message }) => onProblem?.(`cannot watch ${what}: ${message}`);
}

function watchSigner(api: KubeApi, signer: string, listener: RequestListener, options: SourceOptions): Watch<Csr> {
  const watch: Watch<Csr> = watchCollection<Csr>(api, {
    path: csrPath,
    query: { fieldSelector: `spec.signerName=${signer}` },
    shrink: shrinkCsr,
    // A verdict depends on earlier approvals, so half a listing is not handed over.
    onPut: (csr) => watch.isCurrent() && listener.onPut(requestOf(csr)),
    onCurrent(current) {
      if (current) for (const csr of watch.values()) listener.onPut(requestOf(csr));
    },
    onRemove: (csr) => listener.onRemove(requestOf(csr)),
    onProblem: reporter("certificate requests", options),
  });
  return watch;
}

/** A cluster's CertificateSigningRequests. */
export function kubernetesRequests(api: KubeApi, options: SourceOptions = {}): KubernetesRequests {
  const watches = new Map<string, Watch<Csr>>();
  return {
    isStarting: () => [...watches.values()].some((watch) => !watch.isCurrent() && !watch.problem()),
    subscribe(signerNames, listener) {
      for (const signer of signerNames) watches.set(signer, watchSigner(api, signer, listener, options));
      return () => {
        for (const watch of watches.values()) watch.stop();
      };
    },
    async answer({ name, uid, signerName }, answer) {
      const csr = watches.get(signerName)?.get(name);
      if (csr?.metadata.uid !== uid || stateOf(csr) !== "pending") return { kind: "superseded" };
      const conditions = [...(csr.status?.conditions ?? []), { ...answer, status: "True" }];
      const result = await api.request({
        method: "PUT",
        path: `${csrPath}/${encodeURIComponent(name)}/approval`,
        body: { ...csr, status: { conditions } },
        // A kubelet is waiting, and the approver bounds its own writes.
        urgent: true,
      });
      if (result.kind === "ok") return { kind: "written" };
      if (result.kind === "refused" && ["Conflict", "NotFound"].includes(result.reason)) return { kind: "superseded" };
      return { kind: "failed", message: result.message };
    },
  };
}

/** A cluster's Nodes, which are watched for as long as one approver subscribes. */
export function kubernetesNodes(api: KubeApi, options: SourceOptions = {}): NodeSource {
  let watch: Watch<Node> | undefined;
  return {
    lookup(nodeName) {
      if (!watch?.isCurrent()) return "unknown";
      const node = watch.get(nodeName);
      return node ? { providerID: node.spec?.providerID } : "absent";
    },
    subscribe(listener) {
      const own = watchCollection<Node>(api, {
        path: "/api/v1/nodes",
        shrink: ({ metadata: { name, uid, resourceVersion }, spec }) => ({
          metadata: { name, uid, resourceVersion },
          spec: { providerID: spec?.providerID },
        }),
        onPut(node, previous) {
          if (!previous || previous.spec?.providerID !== node.spec?.providerID) listener(node.metadata.name);
        },
        onRemove: (node) => listener(node.metadata.name),
        onCurrent: () => listener(),
        onProblem: reporter("Nodes", options),
      });
      watch = own;
      return () => own.stop();
    },
  };
}
