apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: workers }
spec:
  replicas: 3
  repair: { after: 10m }
  template:
    spec:
      provider: cloud
      node:
        cluster: main
        join: kubeadm # runs `kubeadm join` after the user data, with a token for this host alone
        labels: { node-role.kubernetes.io/worker: "" }
      vars: { kubernetes: v1.34 }
      userData:
        inline: |
          #!/bin/sh
          set -eu
          packages=https://pkgs.k8s.io/core:/stable:/@@hostwright.vars.kubernetes@@/deb
          curl -fsSL "$packages/Release.key" -o /etc/apt/keyrings/kubernetes.asc
          echo "deb [signed-by=/etc/apt/keyrings/kubernetes.asc] $packages/ /" >/etc/apt/sources.list.d/kubernetes.list
          apt-get update
          apt-get install -y containerd kubelet kubeadm
          apt-mark hold kubelet kubeadm
          mkdir -p /etc/containerd
          containerd config default | sed 's/SystemdCgroup = false/SystemdCgroup = true/' >/etc/containerd/config.toml
          systemctl restart containerd
          echo net.ipv4.ip_forward=1 >/etc/sysctl.d/kubernetes.conf
          sysctl --system
      hetznerCloud: { serverType: cx33, image: ubuntu-24.04, location: fsn1 }
