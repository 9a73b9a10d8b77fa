# Add this if those hosts join with tokens that the manager issues. It reaches all Secrets in kube-system.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [manifests.yaml]
