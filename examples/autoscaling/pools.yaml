# deploy/autoscaler has the certificates and the values for both charts. The secret "node" has the key `value`, with user
# data that installs kubeadm, as that of ../kubeadm does.
apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: workers }
spec:
  autoscaling: { min: 1, max: 30 }
  spread: { locations: [fsn1, nbg1, hel1] }
  template:
    spec:
      provider: cloud
      node: { cluster: main, join: kubeadm }
      userData: { secretRef: { name: node } }
      hetznerCloud: { serverType: cx33, image: ubuntu-24.04, location: fsn1 }
---
# It has no server until a pod that tolerates its taint waits for one.
apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: batch }
spec:
  autoscaling: { min: 0, max: 10 }
  template:
    spec:
      provider: cloud
      node:
        cluster: main
        join: kubeadm
        labels: { example.com/work: batch }
        taints: [{ key: example.com/work, value: batch, effect: NoSchedule }]
      userData: { secretRef: { name: node } }
      hetznerCloud: { serverType: cax21, image: ubuntu-24.04, location: fsn1 }
