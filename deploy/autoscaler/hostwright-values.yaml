# For Hostwright's chart, as the release "hostwright" in the namespace "hostwright".
autoscaler:
  secret: autoscaler
rbac:
  nodes: true
  bootstrapTokens: true
