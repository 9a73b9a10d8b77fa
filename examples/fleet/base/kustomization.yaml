apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [cluster.yaml, cloud.yaml]
configMapGenerator: [{ name: node, files: [user-data] }]
configurations: [name-references.yaml]
