apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: workers }
spec:
  replicas: 2
  repair: { after: 10m }
  hostSelector: { matchLabels: { pool: workers } }
  template:
    spec:
      provider: rack
      node: { cluster: main, join: kubeadm }
      userData: { configMapRef: { name: node, key: user-data } }
      ironic:
        image:
          url: https://cloud-images.ubuntu.com/releases/noble/release/ubuntu-24.04-server-cloudimg-amd64.img
          checksum: https://cloud-images.ubuntu.com/releases/noble/release/SHA256SUMS
