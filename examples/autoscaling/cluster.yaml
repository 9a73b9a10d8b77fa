# The secret "main" has the key `kubeconfig`. A manager that runs in this cluster needs no secretRef.
apiVersion: hostwright.dev/v1alpha1
kind: HostCluster
metadata: { name: main }
spec:
  secretRef: { name: main }
