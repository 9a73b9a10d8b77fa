import type { JoinDetails } from "../contract/cluster.ts";
import { digest } from "../digest.ts";
import { roleOf } from "../kubeadm/view.ts";
import type { NodeSpec, Taint } from "../schema/host.ts";

/** How a new system gets into its cluster. */
export type Admission =
  /** A member gets a `certificateKey` too. */
  | ({ readonly kind: "join"; readonly certificateKey?: string } & JoinDetails)
  | {
      readonly kind: "found";
      readonly server: string;
      /** By their paths under /etc/kubernetes/pki. */
      readonly keyFiles: Readonly<Record<string, string>>;
      /** The ClusterConfiguration and the KubeletConfiguration. */
      readonly configurations: readonly object[];
    };

export interface Newcomer {
  readonly hostname: string;
  readonly node: NodeSpec;
  /** Set where Hostwright chooses it. */
  readonly version?: string;
}

export const kubeadmApiVersion = "kubeadm.k8s.io/v1beta4";
const memberTaint: Taint = { key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" };

export function hostAndPort(server: string): string {
  const { hostname, port } = new URL(server);
  return `${hostname}:${port || 443}`;
}

function base64(text: string): string {
  return Buffer.from(text).toString("base64").replace(/.{76}/g, "$&\n");
}

/** All text travels in base64, so no value can end a quote or a here-document. */
function writeFile(path: string, text: string, end = "END_OF_FILE"): string {
  return `base64 -d >${path} <<'${end}'\n${base64(text)}\n${end}\n`;
}

/** kubeadm would run the cluster's version beside any kubelet, and a kubelet may not be newer than an API server. */
function requireVersion(version: string): string {
  return `for found in "$(kubeadm version -o short)" "$(kubelet --version)"; do
  case "$found" in *${version} | *${version}[+-]*) ;; *) echo "This host is to run ${version}, and has $found." >&2; exit 1 ;; esac
done
`;
}

/** Only the host knows which of its addresses the other members reach. Its user data may write that to this file. */
const advertise = `if [ -e /etc/kubernetes/advertise-address ]; then
  address=$(tr -cd '0-9a-fA-F.:' </etc/kubernetes/advertise-address)
  sed -i '1s/"advertiseAddress":""/"advertiseAddress":"'"$address"'"/' "$config"
fi
`;
const localAPIEndpoint = { advertiseAddress: "" };

function documentsOf(admission: Admission, { hostname, node }: Newcomer): object[] {
  // Taints are there from the start, so that no pod lands before Hostwright sees the Node.
  const taints = node.taints ?? (roleOf({ node }) === "ControlPlane" ? [memberTaint] : []);
  const common = { apiVersion: kubeadmApiVersion, nodeRegistration: { name: hostname, taints } };
  if (admission.kind === "found") {
    // kubeadm makes a token of its own, which nobody needs.
    return [
      { ...common, kind: "InitConfiguration", localAPIEndpoint, bootstrapTokens: [{ ttl: "1m" }] },
      ...admission.configurations,
    ];
  }
  const { server, token, caCertHash, certificateKey } = admission;
  const bootstrapToken = { apiServerEndpoint: hostAndPort(server), token, caCertHashes: [caCertHash] };
  const controlPlane = certificateKey && { certificateKey, localAPIEndpoint };
  return [{ ...common, kind: "JoinConfiguration", discovery: { bootstrapToken }, controlPlane }];
}

function scriptOf(admission: Admission, newcomer: Newcomer): string {
  const documents = documentsOf(admission, newcomer).map((document) => JSON.stringify(document));
  const keys = Object.entries(admission.kind === "found" ? admission.keyFiles : {});
  return [
    "#!/bin/sh\nset -eu\numask 077\n",
    newcomer.version ? requireVersion(newcomer.version) : "",
    `config=$(mktemp)\ntrap 'rm -f "$config"' EXIT\n`,
    writeFile('"$config"', documents.join("\n---\n"), "END_OF_CONFIG"),
    roleOf(newcomer) === "ControlPlane" ? advertise : "",
    keys.length > 0 ? "mkdir -p /etc/kubernetes/pki/etcd\n" : "",
    ...keys.map(([path, text]) => writeFile(`/etc/kubernetes/pki/${path}`, text)),
    admission.kind === "found"
      ? 'kubeadm init --skip-token-print --config "$config"\n'
      : 'kubeadm join --config "$config"\n',
  ].join("");
}

/** The user's own data first, then kubeadm. cloud-init runs scripts by name, so that follows `runcmd`. */
export function withKubeadm(userData: string | undefined, admission: Admission, newcomer: Newcomer): string {
  const script = scriptOf(admission, newcomer);
  if (!userData) return script;
  const boundary = `hostwright_${digest("", userData)}`;
  const part = (type: string, filename: string, text: string): string =>
    `--${boundary}\nContent-Type: ${type}; charset="utf-8"\nContent-Transfer-Encoding: base64\n` +
    `Content-Disposition: attachment; filename="${filename}"\n\n${base64(text)}\n`;
  return [
    `Content-Type: multipart/mixed; boundary="${boundary}"\nMIME-Version: 1.0\n\n`,
    // As text/plain, cloud-init tells the kind of data from its first line. It would not look for MIME in there.
    /mime-version:/i.test(userData.slice(0, 4096))
      ? `--${boundary}\n${userData}\n`
      : part("text/plain", "user-data", userData),
    part("text/x-shellscript", "zz-kubeadm-join", script),
    `--${boundary}--\n`,
  ].join("");
}
