# The manager, from your copy of Hostwright's repository and your build of its image.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: { name: hostwright, namespace: flux-system }
spec:
  interval: 1h
  url: https://git.example.com/mirrors/hostwright.git
  ref: { branch: main }
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: { name: hostwright, namespace: flux-system }
spec:
  interval: 1h
  releaseName: hostwright
  targetNamespace: hostwright-system
  install: { createNamespace: true }
  chart:
    spec:
      chart: deploy/chart
      reconcileStrategy: Revision
      sourceRef: { kind: GitRepository, name: hostwright }
  values:
    image: { repository: registry.example.com/hostwright }
    rbac: { nodes: true, bootstrapTokens: true } # the fleet's hosts join this very cluster
