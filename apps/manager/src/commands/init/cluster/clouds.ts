import { header, type Site } from "./site.ts";

const cidr = "10.0.0.0/16";

interface Blocks {
  readonly network: string;
  readonly rules: string;
  readonly balancer: string;
}

function networkFile(provider: string, { network, rules, balancer }: Blocks): string {
  return `${header("HostNetwork", "cluster")}
spec:
  provider: ${provider}
  cidr: ${cidr}
  ${network}
---
${header("HostFirewall", "cluster")}
spec:
  provider: ${provider}
${rules}
---
${header("HostLoadBalancer", "api")}
spec:
  provider: ${provider}
  ports: [{ port: 6443 }]
  targets: { pools: [control-plane] }
  ${balancer}
`;
}

/** kubeadm and the kubelet would take the address of the default route, which at Hetzner is the public one. */
const usePrivateAddress = `# The cluster's own traffic stays in the private network, whose interface may come up late.
private_address() { ip -4 -brief address show to ${cidr} | awk '{ sub("/.*", "", $3); print $3; exit }'; }
until [ -n "$(private_address)" ]; do sleep 1; done
echo "KUBELET_EXTRA_ARGS=--node-ip=$(private_address)" >/etc/default/kubelet
private_address >/etc/kubernetes/advertise-address
`;

export function hetznerCloudSite(provider: string): Site {
  const blocks = {
    network: "hetznerCloud: { zone: eu-central }",
    rules: `  # Only public traffic is filtered, and the balancer reaches the members in the private network.
  rules:
    - { direction: in, protocol: icmp, cidrs: [0.0.0.0/0, "::/0"] }`,
    balancer: "hetznerCloud: { location: fsn1, network: cluster }",
  };
  return {
    endpoint: "{ loadBalancer: api }",
    pool: (role) => ({
      spec: "spread: { hosts: true }",
      template: `hetznerCloud:
  serverType: ${role === "workers" ? "cx33" : "cx23"}
  image: ubuntu-24.04
  location: fsn1
  networks: [cluster]
  firewalls: [cluster]`,
    }),
    onEachHost: usePrivateAddress,
    files: { "network.yaml": networkFile(provider, blocks) },
    advice: "Check the server types and the location. Hetzner bills five servers and a load balancer.",
  };
}

export function openStackSite(provider: string): Site {
  const blocks = {
    network: "openstack: { externalNetwork: public }",
    rules: `  rules:
    - { direction: in, protocol: tcp, cidrs: [${cidr}] }
    - { direction: in, protocol: udp, cidrs: [${cidr}] }
    - { direction: in, protocol: icmp, cidrs: [${cidr}] }
    # Some of Octavia's drivers pass the client's address on.
    - { direction: in, protocol: tcp, port: 6443, cidrs: [0.0.0.0/0] }`,
    balancer: "openstack: { network: cluster, floatingIP: { network: public } }",
  };
  return {
    endpoint: "{ loadBalancer: api }",
    pool: () => ({
      spec: "spread: { hosts: true }",
      template: `openstack:
  flavor: large
  image: ubuntu-24.04
  networks: [cluster]
  securityGroups: [cluster]`,
    }),
    files: { "network.yaml": networkFile(provider, blocks) },
    advice:
      "Put in your cloud's names for the flavor (2 cores and 4 GiB, or more), the Ubuntu image and the network `public`.",
  };
}
