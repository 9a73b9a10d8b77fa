# For Ubuntu 24.04. Hostwright adds the script that runs kubeadm. An edit here replaces the hosts, one at a time.
apiVersion: v1
kind: ConfigMap
metadata: { name: node }
data:
  user-data: |
    #!/bin/sh
    set -eu
    version=@@hostwright.kubernetes.version@@

    printf 'overlay\nbr_netfilter\n' >/etc/modules-load.d/kubernetes.conf
    modprobe -a overlay br_netfilter
    echo net.ipv4.ip_forward=1 >/etc/sysctl.d/kubernetes.conf
    sysctl --system
    swapoff --all

    packages=https://pkgs.k8s.io/core:/stable:/${version%.*}/deb
    curl -fsSL --retry 5 --retry-all-errors -o /etc/apt/keyrings/kubernetes.asc "$packages/Release.key"
    echo "deb [signed-by=/etc/apt/keyrings/kubernetes.asc] $packages/ /" >/etc/apt/sources.list.d/kubernetes.list
    export DEBIAN_FRONTEND=noninteractive
    apt-get update -o Acquire::Retries=5
    apt-get install -y -o Acquire::Retries=5 -o DPkg::Lock::Timeout=300 \
      containerd conntrack "kubelet=${version#v}-*" "kubeadm=${version#v}-*"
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
  member: |
    #!/bin/sh
    set -eu
    version=@@hostwright.kubernetes.version@@

    printf 'overlay\nbr_netfilter\n' >/etc/modules-load.d/kubernetes.conf
    modprobe -a overlay br_netfilter
    echo net.ipv4.ip_forward=1 >/etc/sysctl.d/kubernetes.conf
    sysctl --system
    swapoff --all

    packages=https://pkgs.k8s.io/core:/stable:/${version%.*}/deb
    curl -fsSL --retry 5 --retry-all-errors -o /etc/apt/keyrings/kubernetes.asc "$packages/Release.key"
    echo "deb [signed-by=/etc/apt/keyrings/kubernetes.asc] $packages/ /" >/etc/apt/sources.list.d/kubernetes.list
    export DEBIAN_FRONTEND=noninteractive
    apt-get update -o Acquire::Retries=5
    apt-get install -y -o Acquire::Retries=5 -o DPkg::Lock::Timeout=300 \
      containerd conntrack "kubelet=${version#v}-*" "kubeadm=${version#v}-*"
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

    # kube-vip gives the endpoint's address to one member at a time, on the interface of the default route.
    cat >/etc/kubernetes/kube-vip.yaml <<'END'
    apiVersion: v1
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
            - { name: cp_namespace, value: kube-system }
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
