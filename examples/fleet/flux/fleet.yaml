# Paths are relative to a repository that holds this example at its top.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: { name: fleet, namespace: flux-system }
spec:
  interval: 1m
  url: https://git.example.com/ops/fleet.git
  ref: { branch: main }
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: { name: fleet-secrets, namespace: flux-system }
spec:
  interval: 10m
  retryInterval: 1m
  sourceRef: { kind: GitRepository, name: fleet }
  path: ./secrets
  prune: true
  deletionPolicy: Orphan
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: { name: fleet, namespace: flux-system }
spec:
  interval: 10m
  retryInterval: 1m
  dependsOn: [{ name: fleet-secrets }]
  sourceRef: { kind: GitRepository, name: fleet }
  path: ./overlays/prod
  prune: true
  deletionPolicy: Orphan # deleting this Kustomization removes no Host
  # Not `wait: true`: the next commit would wait behind a machine that takes an hour to install.
  timeout: 15m
  healthChecks:
    - { apiVersion: hostwright.dev/v1alpha1, kind: HostProvider, name: cloud, namespace: fleet }
    - { apiVersion: hostwright.dev/v1alpha1, kind: HostProvider, name: metal, namespace: fleet }
    - { apiVersion: hostwright.dev/v1alpha1, kind: HostProvider, name: rack, namespace: fleet }
    - { apiVersion: hostwright.dev/v1alpha1, kind: HostPool, name: workers, namespace: fleet }
