# Add this if the fleet's hosts are Nodes of the cluster that the manager runs in.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [manifests.yaml]
