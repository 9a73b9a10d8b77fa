# The secret "cloud" has the key `token`.
apiVersion: hostwright.dev/v1alpha1
kind: HostProvider
metadata: { name: cloud }
spec:
  type: hetznerCloud
  fleet: example
  secretRef: { name: cloud }
