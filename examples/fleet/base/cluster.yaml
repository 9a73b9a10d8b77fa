# Without a secretRef, this is the cluster that the manager runs in.
apiVersion: hostwright.dev/v1alpha1
kind: HostCluster
metadata: { name: main }
spec:
  endpoint: { address: "api.example.com:6443" }
