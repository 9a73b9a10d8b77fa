# For cluster-autoscaler's own chart, in the namespace "fleet". Give it the image of your Kubernetes minor version.
cloudProvider: externalgrpc
# The chart makes no Deployment without this.
autoDiscovery:
  clusterName: main
extraArgs:
  cloud-config: /etc/hostwright/cloud-config
extraVolumes:
  - name: hostwright
    projected:
      sources:
        - secret: { name: autoscaler-client }
        - configMap: { name: autoscaler-client }
extraVolumeMounts:
  - { name: hostwright, mountPath: /etc/hostwright, readOnly: true }
