# Lets ../../kustomize use the chart's CRDs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [crds.yaml]
