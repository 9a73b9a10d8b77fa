# The secret "metal" has the keys `token` and `projectId`.
apiVersion: hostwright.dev/v1alpha1
kind: HostProvider
metadata: { name: metal }
spec:
  type: equinix
  fleet: example
  secretRef: { name: metal }
