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
  deletionPolicy: Delete # removing this entry destroys the device
  equinix: { plan: c3.small.x86, operatingSystem: debian_12, metro: ny, tags: [edge] }
