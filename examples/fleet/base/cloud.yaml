apiVersion: hostwright.dev/v1alpha1
kind: HostProvider
metadata: { name: cloud }
spec:
  type: hetznerCloud
  fleet: example
  secretRef: { name: cloud }
---
apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: bastion }
spec:
  provider: cloud
  hetznerCloud: { serverType: cx23, image: debian-13, location: fsn1 }
---
apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: workers }
spec:
  replicas: 1
  repair: { after: 10m }
  template:
    spec:
      provider: cloud
      node:
        cluster: main
        join: kubeadm # the image needs kubeadm; ../../kubeadm installs it from user data
        labels: { node-role.kubernetes.io/worker: "" }
      userData: { configMapRef: { name: node, key: user-data } }
      hetznerCloud:
        serverType: cx23
        image: ubuntu-24.04
        location: fsn1
        fallbacks: [{ serverType: cpx22 }]
