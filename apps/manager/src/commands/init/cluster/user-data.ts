import { header, indented, type Site } from "./site.ts";

const install = `#!/bin/sh
set -eu
version=@@hostwright.kubernetes.version@@

printf 'overlay\\nbr_netfilter\\n' >/etc/modules-load.d/kubernetes.conf
modprobe -a overlay br_netfilter
echo net.ipv4.ip_forward=1 >/etc/sysctl.d/kubernetes.conf
sysctl --system
swapoff --all

packages=https://pkgs.k8s.io/core:/stable:/\${version%.*}/deb
curl -fsSL --retry 5 --retry-all-errors -o /etc/apt/keyrings/kubernetes.asc "$packages/Release.key"
echo "deb [signed-by=/etc/apt/keyrings/kubernetes.asc] $packages/ /" >/etc/apt/sources.list.d/kubernetes.list
export DEBIAN_FRONTEND=noninteractive
apt-get update -o Acquire::Retries=5
apt-get install -y -o Acquire::Retries=5 -o DPkg::Lock::Timeout=300 \\
  containerd conntrack "kubelet=\${version#v}-*" "kubeadm=\${version#v}-*"
apt-mark hold kubelet kubeadm

mkdir -p /etc/containerd /etc/kubernetes
cat >/etc/containerd/config.toml <<'END'
version = 2
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = { SystemdCgroup = true }
END
systemctl restart containerd
systemctl enable kubelet
`;

export function userDataKey({ onEachMember }: Site, role: "control-plane" | "workers"): string {
  return onEachMember && role === "control-plane" ? "member" : "user-data";
}

export function userDataFile(site: Site): string {
  const script = (key: string, ...more: (string | undefined)[]): string =>
    `  ${key}: |\n${indented([install, site.onEachHost, ...more].filter(Boolean).join("\n"), 4)}\n`;
  return `# For Ubuntu 24.04. Hostwright adds the script that runs kubeadm. An edit here replaces the hosts, one at a time.
${header("ConfigMap", "node")}
data:
${script("user-data")}${site.onEachMember ? script("member", site.onEachMember) : ""}`;
}
