import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { fileURLToPath } from "node:url";
import { canGetPrograms, ensurePrograms, howToGetMicromamba } from "./conda.ts";
import type { Kube } from "./kube.ts";
import { available, Sandbox } from "./process.ts";
import { repositoryTools } from "./repository-tools.ts";

const packages = ["argocd-cli=3.1.9", "redis-server"];
const inside = fileURLToPath(new URL("../assets/argo/inside.mjs", import.meta.url));
/** The controller's metrics listen on every interface, and it has no flag against that. */
const isolated = ["--net", "--pid", "--fork", "--kill-child"];

export interface Argo {
  /** What an Application gives as its destination's `server`. */
  readonly server: string;
  log(): string;
  stop(): Promise<void>;
}

export function argoAvailable(): boolean {
  const isolates = spawnSync("unshare", [...isolated, "ip", "link"]).status === 0;
  return available(
    isolates && canGetPrograms("argo", packages),
    `Run as root, with iproute2 installed. ${howToGetMicromamba}`,
  );
}

/** The binary holds no CRDs, and the controller needs no more of them than that they keep every field. */
function definition(kind: string): object {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.argoproj.io` },
    spec: {
      group: "argoproj.io",
      scope: "Namespaced",
      names: { kind, plural },
      versions: [{ name: "v1alpha1", served: true, storage: true, schema }],
    },
  };
}

function settings({ server, token, caCert }: Kube): object[] {
  const own = (kind: string, name: string, rest: object, labels = {}): object => ({
    apiVersion: kind === "AppProject" ? "argoproj.io/v1alpha1" : "v1",
    kind,
    metadata: { name, namespace: "argocd", labels: { "app.kubernetes.io/part-of": "argocd", ...labels } },
    ...rest,
  });
  const config = JSON.stringify({ bearerToken: token, tlsClientConfig: { caData: btoa(caCert) } });
  const asCluster = { "argocd.argoproj.io/secret-type": "cluster" };
  return [
    own("ConfigMap", "argocd-cm", { data: { "cluster.inClusterEnabled": "false" } }),
    own("Secret", "argocd-secret", { stringData: { "server.secretkey": token } }),
    own("Secret", "cluster", { stringData: { name: "lab", server, config } }, asCluster),
    own("AppProject", "default", { spec: { sourceRepos: ["*"], destinations: [{ server: "*", namespace: "*" }] } }),
  ];
}

/** Argo CD's application controller and repository server. Applications go in `argocd`, with `file://` repositories. */
export async function startArgo(kube: Kube): Promise<Argo> {
  const [bin, { PATH }] = await Promise.all([ensurePrograms("argo", packages), repositoryTools()]);
  const create = (items: object[]): Promise<string> =>
    kube.kubectl(["create", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  await kube.kubectl(["create", "namespace", "argocd"]);
  await create(["Application", "AppProject"].map(definition));
  await kube.kubectl(["wait", "crds", "--all", "--for=condition=Established"]);
  await create(settings(kube));

  const sandbox = new Sandbox("argo");
  const folder = (name: string): string => mkdirSync(join(sandbox.dir, name), { recursive: true }) ?? "";
  const socket = join(sandbox.dir, "api.sock");
  const bridge = createServer((client) => pipeline(client, connect(kube.port, "127.0.0.1"), client, () => {}));
  await once(bridge.listen(socket), "listening");
  const env = {
    PATH: `${bin}:${PATH}`,
    HOME: sandbox.dir,
    TMPDIR: folder("tmp"),
    KUBECONFIG: kube.kubeconfig,
    ARGOCD_GPG_ENABLED: "false",
    ARGOCD_ASK_PASS_SOCK: join(sandbox.dir, "ask.sock"),
    ARGOCD_PLUGINSOCKFILEPATH: folder("plugins"),
    ARGOCD_SSH_DATA_PATH: folder("ssh"),
    ARGOCD_TLS_DATA_PATH: folder("tls"),
  };
  sandbox.start("argo", "unshare", [...isolated, process.execPath, inside, `${kube.port}`, socket], { env });
  return {
    server: kube.server,
    log: () => sandbox.log("argo"),
    async stop() {
      bridge.close();
      await sandbox.stop();
    },
  };
}
