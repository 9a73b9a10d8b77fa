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
# It claims two of the three machines below, one in each rack. The third stays wiped, as a spare.
apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: storage }
spec:
  replicas: 2
  hostSelector: { matchLabels: { role: storage } }
  spread: { label: rack }
  template:
    spec:
      provider: rack
      node:
        cluster: main
        join: kubeadm
        taints: [{ key: example.com/storage, effect: NoSchedule }]
      ironic:
        image:
          url: https://images.example.com/kubernetes-1.34.qcow2
          checksum: 13550350a8681c84c861aac2e5b440161c2b33a3e4f302ac680ca5b686de48de
---
apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: storage-1, labels: { role: storage, rack: a } }
spec:
  provider: rack
  state: Available
  addresses: [192.0.2.11]
  ironic: { driver: fake-hardware, bootMac: "52:54:00:00:01:01" }
---
apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: storage-2, labels: { role: storage, rack: b } }
spec:
  provider: rack
  state: Available
  addresses: [192.0.2.12]
  ironic: { driver: fake-hardware, bootMac: "52:54:00:00:01:02" }
---
apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: storage-3, labels: { role: storage, rack: b } }
spec:
  provider: rack
  state: Available
  addresses: [192.0.2.13]
  ironic: { driver: fake-hardware, bootMac: "52:54:00:00:01:03" }
