# Teaches Argo CD to read Hostwright's conditions:
#
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file health.yaml
data:
  resource.customizations.health.hostwright.dev_Host: &script |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Waiting for the manager" }
    end
    local health = { status = "Progressing" }
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Stalled" and condition.status == "True" then
        return { status = "Degraded", message = condition.message }
      end
      if condition.type == "Ready" then
        health.status = condition.status == "True" and "Healthy" or "Progressing"
        health.message = condition.message
      end
    end
    return health
  resource.customizations.health.hostwright.dev_HostAddressPool: *script
  resource.customizations.health.hostwright.dev_HostCluster: *script
  resource.customizations.health.hostwright.dev_HostFirewall: *script
  resource.customizations.health.hostwright.dev_HostLoadBalancer: *script
  resource.customizations.health.hostwright.dev_HostNetwork: *script
  resource.customizations.health.hostwright.dev_HostPlacementGroup: *script
  resource.customizations.health.hostwright.dev_HostPool: *script
  resource.customizations.health.hostwright.dev_HostProvider: *script
