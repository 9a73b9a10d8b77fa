# The secret "main" has the key `kubeconfig`. The control plane exists already.
apiVersion: hostwright.dev/v1alpha1
kind: HostCluster
metadata: { name: main }
spec:
  secretRef: { name: main }
