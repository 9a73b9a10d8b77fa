# A fleet name of its own keeps staging's hands off production's servers, even in one account.
apiVersion: hostwright.dev/v1alpha1
kind: HostProvider
metadata: { name: cloud }
spec:
  fleet: staging
---
apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: workers }
spec:
  deletionPolicy: Delete
