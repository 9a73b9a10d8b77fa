import { spawnSync } from "node:child_process";
import type { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { chownSync, copyFileSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { basename, join } from "node:path";
import { connect as connectTls } from "node:tls";
import { ensurePrograms } from "./conda.ts";
import type { Kube } from "./kube.ts";
import { available, Sandbox } from "./process.ts";

export interface KubeletOptions {
  readonly nodeName: string;
  readonly address: string;
  /** `id.secret`. The kubelet asks for its client certificate with it, and then for its serving certificate. */
  readonly bootstrapToken: string;
}

export interface Kubelet {
  /** Rejects unless the kubelet serves a certificate for its name from the cluster's CA. */
  servedCertificate(): Promise<X509Certificate | undefined>;
  log(): string;
  stop(): Promise<void>;
}

// As root, a kubelet would change the machine's sysctls and cgroups.
const unprivileged = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;
const namespaces = ["--map-root-user", "--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"];
const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };

/** For `skipIf(!kubeletAvailable())`. A machine may forbid user namespaces, so that alone is never an error. */
export function kubeletAvailable(): boolean {
  if (spawnSync("unshare", [...namespaces, "true"], { ...unprivileged, env, cwd: "/" }).status !== 0) {
    process.stderr.write("Skipped. A real kubelet needs unprivileged user namespaces.\n");
    return false;
  }
  const programs = spawnSync("sh", ["-c", "command -v containerd && command -v ip"], { env });
  return available(programs.status === 0, "Install containerd and iproute2.");
}

const script = `
set -e
ip link set lo up
ip address add "$ADDRESS" dev lo
for folder in /run /var/lib /var/log; do mount -t tmpfs tmpfs $folder; done
"$NODE" relay.cjs &
containerd --config containerd.toml >containerd.log 2>&1 &
until [ -S /run/containerd/containerd.sock ] && [ -S kubelet.sock ]; do sleep 0.1; done
"$KUBELET" --config kubelet.json --bootstrap-kubeconfig bootstrap.json --kubeconfig "$PWD/kubeconfig" \\
  --hostname-override "$NODE_NAME" --node-ip "$ADDRESS"
`;

// The private network has only loopback. Socket files are the way out to the API server, and in to the kubelet.
const relay = `
const net = require("node:net");
const relay = (from, to) => net.createServer((near) => {
  const far = net.connect(...to);
  near.on("error", () => far.destroy()).pipe(far.on("error", () => near.destroy())).pipe(near);
}).listen(...from);
relay([Number(process.env.API_PORT), "127.0.0.1"], ["api.sock"]);
relay(["kubelet.sock"], [10250, "127.0.0.1"]);
`;

function configFiles(dir: string): Record<string, string> {
  return {
    "relay.cjs": relay,
    "containerd.toml": `
      version = 2
      disabled_plugins = ["io.containerd.internal.v1.opt"]
      [plugins."io.containerd.grpc.v1.cri"]
      containerd = { snapshotter = "native" }
      cni = { conf_dir = "${dir}/cni" }
    `,
    "kubelet.json": JSON.stringify({
      apiVersion: "kubelet.config.k8s.io/v1beta1",
      kind: "KubeletConfiguration",
      serverTLSBootstrap: true,
      address: "127.0.0.1",
      healthzPort: 0,
      featureGates: { KubeletInUserNamespace: true },
      cgroupsPerQOS: false,
      enforceNodeAllocatable: [],
      failSwapOn: false,
      localStorageCapacityIsolation: false,
      makeIPTablesUtilChains: false,
      volumePluginDir: `${dir}/volume-plugins`,
    }),
  };
}

/** Root's programs may lie in folders that the unprivileged user cannot enter. */
function withinReach(program: string, dir: string): string {
  if (!unprivileged) return program;
  const copy = join(dir, `${basename(program)}-program`);
  copyFileSync(program, copy);
  return copy;
}

/** A real kubelet and containerd, as an unprivileged user in private namespaces. It runs no pods. */
export async function startKubelet(kube: Kube, options: KubeletOptions): Promise<Kubelet> {
  const bin = existsSync(join(kube.bin, "kubelet"))
    ? kube.bin
    : await ensurePrograms("kubelet", ["kubernetes-node=1.34.3"]);
  const sandbox = new Sandbox("kubelet");
  const { dir } = sandbox;
  const wayOut = createServer((near) => {
    const far = connect(kube.port, "127.0.0.1").on("error", () => near.destroy());
    near.on("error", () => far.destroy());
    near.pipe(far).pipe(near);
  }).listen(join(dir, "api.sock"));
  await once(wayOut, "listening");
  const files = { ...configFiles(dir), "bootstrap.json": kube.login(options.bootstrapToken).kubeconfigText };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  const settings = {
    NODE: withinReach(process.execPath, dir),
    KUBELET: withinReach(join(bin, "kubelet"), dir),
    API_PORT: String(kube.port),
    NODE_NAME: options.nodeName,
    ADDRESS: options.address,
  };
  if (unprivileged)
    for (const name of [".", ...readdirSync(dir)]) chownSync(join(dir, name), unprivileged.uid, unprivileged.gid);
  sandbox.start("kubelet", "unshare", [...namespaces, "sh", "-c", script], {
    ...unprivileged,
    env: { ...env, ...settings },
  });
  return {
    async servedCertificate() {
      const socket = connectTls({ path: join(dir, "kubelet.sock"), ca: kube.caCert, servername: options.nodeName });
      await once(socket, "secureConnect");
      const certificate = socket.getPeerX509Certificate();
      socket.destroy();
      return certificate;
    },
    log: () => sandbox.log("kubelet"),
    async stop() {
      wayOut.close();
      await sandbox.stop();
    },
  };
}
