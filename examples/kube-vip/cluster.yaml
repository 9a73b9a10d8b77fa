apiVersion: hostwright.dev/v1alpha1
kind: HostCluster
metadata: { name: main }
spec:
  endpoint: { address: "192.0.2.10:6443" } # also in control-plane.yaml
  kubeadm:
    version: v1.34.3 # raise it, by one minor version at most, to upgrade the whole cluster
    keysSecretRef: { name: main-keys }
    manifests: [{ configMapRef: { name: pod-network } }]
    clusterConfiguration:
      networking: { podSubnet: 10.244.0.0/16 }
