# The secret "rack" has the key `endpoint`, and `username` and `password` if Ironic asks for them.
apiVersion: hostwright.dev/v1alpha1
kind: HostProvider
metadata: { name: rack }
spec:
  type: ironic
  fleet: example
  secretRef: { name: rack }
