# The secret "rack" has the key `endpoint`, and `username` and `password` if Ironic asks for them.
apiVersion: hostwright.dev/v1alpha1
kind: HostProvider
metadata: { name: rack }
spec:
  type: ironic
  fleet: example
  secretRef: { name: rack }
  # A machine that Hostwright does not know may hold data, so it is held before its first install, on or off. Release
  # it with `hostwright approve`, or keep what it runs with `adopt: {}` on its Host. For a whole new rack, name the
  # last day on which any unknown machine may be wiped, a day or two ahead:
  # overwriteUntil: "YYYY-MM-DD"
