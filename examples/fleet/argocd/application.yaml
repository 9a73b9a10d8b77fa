# It has no resources finalizer, so deleting the Application removes no Host.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: { name: fleet, namespace: argocd }
spec:
  project: default
  sources:
    - { repoURL: "https://git.example.com/ops/fleet.git", targetRevision: main, path: secrets }
    - { repoURL: "https://git.example.com/ops/fleet.git", targetRevision: main, path: overlays/prod }
  destination: { server: "https://kubernetes.default.svc", namespace: fleet }
  syncPolicy:
    automated: { prune: true, selfHeal: true }
    syncOptions: [ServerSideApply=true]
