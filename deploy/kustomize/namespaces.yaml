# Made by `pnpm generate`. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: hostwright-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Source: hostwright/templates/namespace.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: "fleet"
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
