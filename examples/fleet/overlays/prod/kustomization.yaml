apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: fleet
resources: [../../base, rack.yaml, machines.yaml, edge.yaml]
configMapGenerator: [{ name: network, files: [network-data] }]
patches:
  - { path: settings.yaml }
  - { path: machine-patch.yaml, target: { kind: Host, labelSelector: rack } }
