# A Talos machine configuration holds the cluster's secrets, so it is the key `value` of the secret "talos-worker".
# worker-patch.yaml says how to make it.
apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: workers }
spec:
  replicas: 2
  template:
    spec:
      provider: metal
      node:
        cluster: main
        labels: { node-role.kubernetes.io/worker: "" }
      userData:
        secretRef: { name: talos-worker }
      equinix:
        plan: c3.small.x86
        metro: am
        operatingSystem: custom_ipxe
        ipxeScriptUrl: https://images.example.com/talos/equinixMetal-amd64.ipxe
