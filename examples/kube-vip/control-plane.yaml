apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: control-plane }
spec:
  replicas: 3
  repair: { after: 10m }
  hostSelector: { matchLabels: { pool: control-plane } }
  template:
    spec:
      provider: rack
      node: { cluster: main, join: kubeadm, role: ControlPlane }
      userData: { configMapRef: { name: node, key: member } }
      vars: { endpoint: 192.0.2.10 }
      ironic:
        image:
          url: https://cloud-images.ubuntu.com/releases/noble/release/ubuntu-24.04-server-cloudimg-amd64.img
          checksum: https://cloud-images.ubuntu.com/releases/noble/release/SHA256SUMS
