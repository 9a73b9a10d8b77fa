image:
  # No image is published yet: build the Dockerfile and push it to a registry of yours.
  repository: hostwright
  # Default: the chart's appVersion. To pin a digest, write TAG@sha256:DIGEST.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Replicas share the HostProviders out among themselves, and take over from one that ends.
replicas: 2

fleet:
  # Where the Hosts and their Secrets are. Install the chart in another namespace, so that the manager outlives this one.
  namespace: fleet
  # An uninstall leaves it in place.
  createNamespace: true

# With a url, the manager reads Git itself. Without, it follows what Flux, Argo CD or kubectl applies.
source:
  url: ""
  ref: ""
  path: ""
  interval: ""
  # The names of Secrets in the fleet's namespace.
  gitSecret: ""
  signersSecret: ""
  ageSecret: ""

crds:
  # An upgrade updates them, and an uninstall leaves them in place. Of several releases, one installs them.
  install: true

rbac:
  # A namespace that is deleted takes its Role with it. This lets the manager still drop its finalizers then, but
  # RBAC can only grant that for Hostwright's objects in all namespaces. Turn it off where tenants share a cluster.
  outliveNamespace: true
  # For a HostCluster without a secretRef, which is this cluster: label, drain and delete Nodes, and approve their certificates.
  nodes: false
  # Likewise: issue join tokens. RBAC can only grant that for all Secrets in kube-system.
  bootstrapTokens: false

metrics:
  # In a cluster with IPv6 alone: "[::]".
  host: 0.0.0.0
  port: 9464

autoscaler:
  # The name of a Secret in the fleet's namespace, with tls.crt, tls.key and ca.crt. It turns on a Service named
  # RELEASE-autoscaler, at which cluster-autoscaler can add and delete servers.
  secret: ""
  # In a cluster with IPv6 alone: "[::]".
  host: 0.0.0.0
  port: 9467

logLevel: info
extraArgs: []
extraEnv: []

resources:
  requests: { cpu: 50m, memory: 192Mi }
  limits: { memory: 1Gi }

podAnnotations: {}
priorityClassName: ""
# Keep the manager off the hosts that it may drain, if you can.
nodeSelector: {}
tolerations: []
affinity: {}
