# For External Secrets. Each entry in the store has the keys that its provider reads, such as `token`.
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: { name: cloud }
spec:
  refreshInterval: 5m
  secretStoreRef: { kind: ClusterSecretStore, name: vault }
  dataFrom: [{ extract: { key: hostwright/cloud } }]
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: { name: metal }
spec:
  refreshInterval: 5m
  secretStoreRef: { kind: ClusterSecretStore, name: vault }
  dataFrom: [{ extract: { key: hostwright/metal } }]
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: { name: rack }
spec:
  refreshInterval: 5m
  secretStoreRef: { kind: ClusterSecretStore, name: vault }
  dataFrom: [{ extract: { key: hostwright/rack } }]
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: { name: bmc }
spec:
  refreshInterval: 5m
  secretStoreRef: { kind: ClusterSecretStore, name: vault }
  dataFrom: [{ extract: { key: hostwright/bmc } }]
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: { name: registry }
spec:
  refreshInterval: 5m
  secretStoreRef: { kind: ClusterSecretStore, name: vault }
  dataFrom: [{ extract: { key: hostwright/registry } }]
