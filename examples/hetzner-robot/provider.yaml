# The secret "robot" has the keys `username`, `password` and `sshPrivateKey`.
apiVersion: hostwright.dev/v1alpha1
kind: HostProvider
metadata: { name: robot }
spec:
  type: hetznerRobot
  fleet: example
  secretRef: { name: robot }
