# The secret "nova" has the key `clouds.yaml`.
apiVersion: hostwright.dev/v1alpha1
kind: HostProvider
metadata: { name: nova }
spec:
  type: openstack
  fleet: example
  secretRef: { name: nova }
