# To uninstall, delete `manager` alone: deleting the CRDs or the fleet's namespace deletes every Host object.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../chart/definitions, namespaces.yaml, manager]
