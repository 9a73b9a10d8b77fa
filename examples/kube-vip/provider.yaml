# The secret "rack" has the key `endpoint`. `hostwright keys main-keys` makes the cluster's secret.
apiVersion: hostwright.dev/v1alpha1
kind: HostProvider
metadata: { name: rack }
spec: { type: ironic, fleet: example, secretRef: { name: rack } }
