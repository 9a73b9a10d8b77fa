import type { JoinDetails } from "../contract/cluster.ts";
import { digest } from "../digest.ts";
import type { NodeSpec } from "../schema/host.ts";

type Join = JoinDetails & { readonly endpoint: string };

function base64(text: string): string {
  return Buffer.from(text).toString("base64").replace(/.{76}/g, "$&\n");
}

/** The configuration travels as JSON in base64, so no value can end a quote or a here-document. */
function joinScript(join: Join, hostname: string, node: NodeSpec): string {
  const configuration = {
    apiVersion: "kubeadm.k8s.io/v1beta4",
    kind: "JoinConfiguration",
    discovery: {
      bootstrapToken: { apiServerEndpoint: join.endpoint, token: join.token, caCertHashes: [join.caCertHash] },
    },
    // Taints are there from the start, so that no pod lands before Hostwright sees the Node.
    nodeRegistration: { name: hostname, taints: node.taints ?? [] },
  };
  return `#!/bin/sh
set -eu
umask 077
config=$(mktemp)
trap 'rm -f "$config"' EXIT
base64 -d >"$config" <<'END_OF_CONFIG'
${base64(JSON.stringify(configuration))}
END_OF_CONFIG
kubeadm join --config "$config"
`;
}

/** The user's own data first, then the join. cloud-init runs scripts by name, so the join follows `runcmd`. */
export function withKubeadmJoin(userData: string | undefined, join: Join, hostname: string, node: NodeSpec): string {
  const script = joinScript(join, hostname, node);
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
