apiVersion: hostwright.dev/v1alpha1
kind: HostProvider
metadata: { name: metal }
spec:
  type: equinix
  fleet: prod
  secretRef: { name: metal }
---
apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: edge-1 }
spec:
  provider: metal
  equinix: { plan: c3.small.x86, operatingSystem: debian_12, metro: ny, tags: [edge] }
