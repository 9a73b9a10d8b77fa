import { header, indented, type Site } from "./site.ts";

/** From the range for documentation, so that nobody's machine answers to it. */
const sharedAddress = "192.0.2.10";

const kubeVipPod = `apiVersion: v1
kind: Pod
metadata: { name: kube-vip, namespace: kube-system }
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  hostAliases: [{ ip: 127.0.0.1, hostnames: [kubernetes] }]
  volumes: [{ name: login, hostPath: { path: /etc/kubernetes/kube-vip.conf, type: File } }]
  containers:
    - name: kube-vip
      image: ghcr.io/kube-vip/kube-vip:v1.0.1
      args: [manager]
      securityContext: { capabilities: { drop: [ALL], add: [NET_ADMIN, NET_RAW] } }
      volumeMounts: [{ name: login, mountPath: /etc/kubernetes/admin.conf, readOnly: true }]
      env:
        - { name: address, value: @@hostwright.vars.endpoint|json@@ }
        - { name: vip_subnet, value: "32" }
        - { name: vip_arp, value: "true" }
        - { name: vip_leaderelection, value: "true" }
        - { name: vip_nodename, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
        - { name: cp_enable, value: "true" }
        - { name: cp_namespace, value: kube-system }`;

const kubeVip = `# kube-vip gives the endpoint's address to one member at a time, on the interface of the default route.
cat >/etc/kubernetes/kube-vip.yaml <<'END'
${kubeVipPod}
END
# It needs a login, which kubeadm writes after this script has ended. It talks to this member's own API server, since
# the address is nobody's yet. On the first member, admin.conf has no rights until the address answers.
(
  cd /etc/kubernetes
  until [ -e manifests/kube-apiserver.yaml ]; do sleep 1; done
  login=admin.conf
  if [ -e super-admin.conf ]; then login=super-admin.conf; fi
  umask 077
  sed 's|server: .*|server: https://kubernetes:6443|' $login >kube-vip.conf
  mv kube-vip.yaml manifests/
) </dev/null >/var/log/kube-vip-setup.log 2>&1 &
`;

function machine(provider: string, number: number): string {
  const name = `metal-${number}`;
  const role = number <= 3 ? "control-plane" : "workers";
  return `${header("Host", `${name}, labels: { pool: ${role} }`)}
spec:
  provider: ${provider}
  state: Available
  ironic:
${indented(`driver: redfish\nbootMac: "52:54:00:00:00:0${number}"\nbmcSecretRef: { name: bmc, addressOf: ${name} }`, 4)}
`;
}

export function rackSite(provider: string): Site {
  const machines = [1, 2, 3, 4, 5].map((number) => machine(provider, number)).join("---\n");
  const comment = `# The secret "bmc" has \`username\`, \`password\`, and each BMC's address as \`address.metal-1\` and so on.
# A fourth machine for the control plane lets an upgrade add a member before it removes one.
`;
  return {
    endpoint: `{ address: "${sharedAddress}:6443" } # also in control-plane.yaml`,
    pool: (role) => ({
      spec: `hostSelector: { matchLabels: { pool: ${role} } }`,
      template: `${role === "workers" ? "" : `vars: { endpoint: ${sharedAddress} }\n`}ironic:
  image:
    url: https://cloud-images.ubuntu.com/releases/noble/release/ubuntu-24.04-server-cloudimg-amd64.img
    checksum: https://cloud-images.ubuntu.com/releases/noble/release/SHA256SUMS`,
    }),
    onEachMember: kubeVip,
    files: { "hosts.yaml": comment + machines },
    advice:
      `Put your machines in \`hosts.yaml\`, and a free address of their network in place of ${sharedAddress}. Each needs an\n` +
      "address that never changes. `sync` holds unknown machines before it wipes them: run `hostwright approve`.",
  };
}
