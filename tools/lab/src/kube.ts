import { execFile } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { canGetPrograms, ensurePrograms, howToGetMicromamba } from "./conda.ts";
import { available, eventually, freePort, Sandbox } from "./process.ts";

const packages = ["kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd"];

export interface KubeOptions {
  /** Whether the NodeRestriction admission plugin is on. Default true. */
  readonly nodeRestriction?: boolean;
  /** Default: csrsigning, garbagecollector and namespace. With none, no controller manager is started. */
  readonly controllers?: readonly string[];
  /** Record every request for `auditLog`. */
  readonly audit?: boolean;
  /** Where the API server listens. Default 127.0.0.1. */
  readonly address?: string;
  /** More flags for kube-apiserver. */
  readonly apiServerFlags?: readonly string[];
}

export interface Login {
  readonly token: string;
  /** The path of a kubeconfig that names no other file. */
  readonly kubeconfig: string;
  readonly kubeconfigText: string;
}

export interface AuditEntry {
  readonly verb: string;
  readonly requestURI: string;
  readonly user: { readonly username: string };
  readonly objectRef?: { resource: string; subresource?: string; namespace?: string; name?: string };
  readonly responseStatus?: { readonly code: number };
}

/** A running control plane. Its own login is the administrator's. */
export interface Kube extends Login {
  readonly server: string;
  readonly port: number;
  /** PEM. It signs the serving certificate, client certificates and approved requests. */
  readonly caCert: string;
  /** A scratch folder, with `ca.crt`, `ca.key` and the logs. */
  readonly dir: string;
  /** The folder with the programs. */
  readonly bin: string;
  /** Runs as the administrator and gives the standard output. A failure rejects with kubectl's words. */
  kubectl(args: readonly string[], stdin?: string): Promise<string>;
  /** A kubeconfig for any bearer token, optionally through another address such as a proxy's. */
  login(token: string, options?: { readonly namespace?: string; readonly server?: string }): Login;
  /** Makes the account, and its namespace if need be. It has no rights until a role is bound to it. */
  serviceAccount(namespace: string, name: string): Promise<Login>;
  /** The requests that have been answered so far. Needs the `audit` option. */
  auditLog(): AuditEntry[];
  stop(): Promise<void>;
}

/** The folder with kubectl and the servers. */
export async function kubePrograms(): Promise<string> {
  return process.env.KUBEBUILDER_ASSETS || ensurePrograms("kubernetes", packages);
}

/** For `describe.skipIf(!kubeAvailable())`. */
export function kubeAvailable(): boolean {
  return available(
    Boolean(process.env.KUBEBUILDER_ASSETS) || canGetPrograms("kubernetes", packages),
    `${howToGetMicromamba} Or set KUBEBUILDER_ASSETS to a folder with etcd and the Kubernetes programs.`,
  );
}

function run(cwd: string, program: string, args: readonly string[], stdin = ""): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { cwd, maxBuffer: 2 ** 28 }, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    // A program that exits without reading its input is judged by its exit status.
    child.stdin?.on("error", () => {}).end(stdin);
  });
}

async function makeKeys(dir: string, address: string): Promise<void> {
  const openssl = (args: string): Promise<string> => run(dir, "openssl", args.split(" "));
  for (const name of ["ca", "api", "accounts"]) {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    writeFileSync(join(dir, `${name}.key`), privateKey.export({ type: "sec1", format: "pem" }));
  }
  writeFileSync(join(dir, "api.ext"), `subjectAltName=IP:${address}\n`);
  await openssl("req -x509 -key ca.key -subj /CN=lab-ca -days 400 -out ca.crt");
  await openssl("req -new -key api.key -subj /CN=kube-apiserver -out api.csr");
  await openssl("x509 -req -in api.csr -CA ca.crt -CAkey ca.key -set_serial 2 -days 400 -extfile api.ext -out api.crt");
}

async function startEtcd(sandbox: Sandbox, bin: string): Promise<string> {
  const url = `http://127.0.0.1:${await freePort()}`;
  sandbox.start("etcd", join(bin, "etcd"), [
    "--data-dir=etcd",
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    "--listen-peer-urls=http://127.0.0.1:0",
  ]);
  await eventually("etcd", async () => (await fetch(`${url}/health`)).ok);
  return url;
}

function apiServerFlags(port: number, etcd: string, options: KubeOptions): string[] {
  return [
    `--etcd-servers=${etcd}`,
    `--bind-address=${options.address ?? "127.0.0.1"}`,
    `--secure-port=${port}`,
    // The endpoint reconciler refuses a loopback address.
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    "--service-cluster-ip-range=10.96.0.0/24",
    "--tls-cert-file=api.crt",
    "--tls-private-key-file=api.key",
    "--client-ca-file=ca.crt",
    "--token-auth-file=tokens.csv",
    "--enable-bootstrap-token-auth",
    "--authorization-mode=Node,RBAC",
    `--service-account-issuer=https://127.0.0.1:${port}`,
    "--service-account-key-file=accounts.key",
    "--service-account-signing-key-file=accounts.key",
    // Pods would otherwise need the controller that makes each namespace's default account.
    "--disable-admission-plugins=ServiceAccount",
    ...(options.nodeRestriction === false ? [] : ["--enable-admission-plugins=NodeRestriction"]),
    ...(options.audit ? ["--audit-policy-file=audit-policy.json", "--audit-log-path=audit.log"] : []),
    ...(options.apiServerFlags ?? []),
  ];
}

const auditPolicy = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived", "ResponseStarted"],
  rules: [{ level: "None", users: ["system:apiserver"] }, { level: "Metadata" }],
};

function describeKube(sandbox: Sandbox, bin: string, address: string, port: number): Kube {
  const { dir } = sandbox;
  const server = `https://${address}:${port}`;
  const caCert = readFileSync(join(dir, "ca.crt"), "utf8");
  const login: Kube["login"] = (token, options = {}) => {
    const cluster = { server: options.server ?? server, "certificate-authority-data": btoa(caCert) };
    const kubeconfigText = JSON.stringify({
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "lab", cluster }],
      users: [{ name: "lab", user: { token } }],
      contexts: [{ name: "lab", context: { cluster: "lab", user: "lab", namespace: options.namespace } }],
      "current-context": "lab",
    });
    const kubeconfig = join(dir, `kubeconfig-${randomUUID()}`);
    writeFileSync(kubeconfig, kubeconfigText);
    return { token, kubeconfig, kubeconfigText };
  };
  const admin = login(randomUUID());
  const kubectl: Kube["kubectl"] = (args, stdin) => {
    // A cache that is shared between calls would miss new CRDs.
    const flags = [`--kubeconfig=${admin.kubeconfig}`, `--cache-dir=kubectl-cache/${randomUUID()}`];
    return run(dir, join(bin, "kubectl"), [...flags, ...args], stdin);
  };
  const serviceAccount: Kube["serviceAccount"] = async (namespace, name) => {
    const items = [
      { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
      { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace } },
    ];
    await kubectl(["apply", "--server-side", "-f", "-"], JSON.stringify({ apiVersion: "v1", kind: "List", items }));
    // The default of one hour would end before the soak does.
    const token = await kubectl(["create", "token", name, "-n", namespace, "--duration", "24h"]);
    return login(token.trim(), { namespace });
  };
  // The last line is empty, or still being written.
  const auditLog = (): AuditEntry[] =>
    sandbox
      .log("audit")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const stop = (): Promise<void> => sandbox.stop();
  return { ...admin, server, port, caCert, dir, bin, kubectl, login, serviceAccount, auditLog, stop };
}

/** Waits for a program that was started in the sandbox, and fails at once, with its last words, if it ends. */
async function launch(
  sandbox: Sandbox,
  kube: Kube,
  name: string,
  args: readonly string[],
  isReady: () => unknown,
): Promise<void> {
  const child = sandbox.start(name, join(kube.bin, name), args);
  await eventually(name, () => child.exitCode !== null || isReady(), 120_000);
  if (child.exitCode !== null) throw new Error(`${name} ended:\n${sandbox.log(name).slice(-2000)}`);
}

/** Real etcd, kube-apiserver and kube-controller-manager on free loopback ports. */
export async function startKube(options: KubeOptions = {}): Promise<Kube> {
  const { address = "127.0.0.1", controllers = ["csrsigning", "garbagecollector", "namespace"] } = options;
  const bin = await kubePrograms();
  const sandbox = new Sandbox("kube");
  try {
    const [etcd] = await Promise.all([startEtcd(sandbox, bin), makeKeys(sandbox.dir, address)]);
    const kube = describeKube(sandbox, bin, address, await freePort());
    writeFileSync(join(kube.dir, "tokens.csv"), `${kube.token},admin,admin,system:masters\n`);
    writeFileSync(join(kube.dir, "audit-policy.json"), JSON.stringify(auditPolicy));
    await launch(
      sandbox,
      kube,
      "kube-apiserver",
      apiServerFlags(kube.port, etcd, options),
      // Reading the log is far cheaper than starting kubectl, so that comes first.
      () => sandbox.log("kube-apiserver").includes("Serving securely") && kube.kubectl(["get", "namespace/default"]),
    );
    await eventually("kube-apiserver to be ready", () => kube.kubectl(["get", "--raw", "/readyz"]));
    if (controllers.length === 0) return kube;
    const flags = [
      `--kubeconfig=${kube.kubeconfig}`,
      "--secure-port=0",
      "--leader-elect=false",
      `--controllers=${controllers.join(",")}`,
      "--cluster-signing-cert-file=ca.crt",
      "--cluster-signing-key-file=ca.key",
    ];
    await launch(sandbox, kube, "kube-controller-manager", flags, () =>
      sandbox.log("kube-controller-manager").includes("Started controller"),
    );
    return kube;
  } catch (error) {
    await sandbox.stop();
    throw error;
  }
}
