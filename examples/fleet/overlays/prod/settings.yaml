apiVersion: hostwright.dev/v1alpha1
kind: HostProvider
metadata: { name: cloud }
spec:
  fleet: prod
---
apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: workers }
spec:
  replicas: 3
  spread: { locations: [fsn1, nbg1, hel1] }
  template:
    spec:
      hetznerCloud: { serverType: cx43 }
