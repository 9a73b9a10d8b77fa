apiVersion: hostwright.dev/v1alpha1
kind: HostProvider
metadata: { name: rack }
spec:
  type: ironic
  fleet: prod
  secretRef: { name: rack }
  # New machines are held before their first wipe. Run `hostwright approve`, or name a last day, a day or two ahead:
  # overwriteUntil: "YYYY-MM-DD"
---
# It claims nine machines in each rack. The other four stay wiped, as spares.
apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: storage }
spec:
  replicas: 36
  hostSelector: { matchExpressions: [{ key: rack, operator: Exists }] }
  spread: { label: rack }
  template:
    spec:
      provider: rack
      node:
        cluster: main
        join: kubeadm
        taints: [{ key: example.com/storage, effect: NoSchedule }]
      userData: { configMapRef: { name: node, key: user-data } }
      networkData: { configMapRef: { name: network, key: network-data } }
      ironic:
        image:
          url: https://images.example.com/kubernetes-1.34.qcow2
          checksum: 13550350a8681c84c861aac2e5b440161c2b33a3e4f302ac680ca5b686de48de
