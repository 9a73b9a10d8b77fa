# Made by `hostwright schema --kustomize`.
nameReference:
  - { kind: Secret, version: v1, fieldSpecs: [
      { group: hostwright.dev, path: spec/secretRef/name },
      { group: hostwright.dev, path: spec/kubeadm/keysSecretRef/name },
      { group: hostwright.dev, path: spec/kubeadm/manifests/secretRef/name },
      { group: hostwright.dev, path: spec/template/spec/userData/secretRef/name },
      { group: hostwright.dev, path: spec/template/spec/networkData/secretRef/name },
      { group: hostwright.dev, path: spec/userData/secretRef/name },
      { group: hostwright.dev, path: spec/networkData/secretRef/name },
      { group: hostwright.dev, path: spec/ironic/bmcSecretRef/name } ] }
  - { kind: ConfigMap, version: v1, fieldSpecs: [
      { group: hostwright.dev, path: spec/kubeadm/manifests/configMapRef/name },
      { group: hostwright.dev, path: spec/template/spec/userData/configMapRef/name },
      { group: hostwright.dev, path: spec/template/spec/networkData/configMapRef/name },
      { group: hostwright.dev, path: spec/userData/configMapRef/name },
      { group: hostwright.dev, path: spec/networkData/configMapRef/name } ] }
  - { kind: HostProvider, group: hostwright.dev, fieldSpecs: [
      { group: hostwright.dev, path: spec/provider },
      { group: hostwright.dev, path: spec/template/spec/provider } ] }
  - { kind: HostCluster, group: hostwright.dev, fieldSpecs: [
      { group: hostwright.dev, path: spec/template/spec/node/cluster },
      { group: hostwright.dev, path: spec/node/cluster } ] }
  - { kind: HostAddressPool, group: hostwright.dev, fieldSpecs: [
      { group: hostwright.dev, path: spec/template/spec/addressPools },
      { group: hostwright.dev, path: spec/addressPools } ] }
  - { kind: HostLoadBalancer, group: hostwright.dev, fieldSpecs: [
      { group: hostwright.dev, path: spec/endpoint/loadBalancer } ] }
  - { kind: HostPool, group: hostwright.dev, fieldSpecs: [
      { group: hostwright.dev, path: spec/targets/pools } ] }
  - { kind: Host, group: hostwright.dev, fieldSpecs: [
      { group: hostwright.dev, path: spec/targets/hosts } ] }
  - { kind: HostNetwork, group: hostwright.dev, fieldSpecs: [
      { group: hostwright.dev, path: spec/hetznerCloud/networks },
      { group: hostwright.dev, path: spec/template/spec/hetznerCloud/networks },
      { group: hostwright.dev, path: spec/hetznerCloud/network },
      { group: hostwright.dev, path: spec/openstack/networks },
      { group: hostwright.dev, path: spec/template/spec/openstack/networks },
      { group: hostwright.dev, path: spec/openstack/network } ] }
  - { kind: HostFirewall, group: hostwright.dev, fieldSpecs: [
      { group: hostwright.dev, path: spec/hetznerCloud/firewalls },
      { group: hostwright.dev, path: spec/template/spec/hetznerCloud/firewalls },
      { group: hostwright.dev, path: spec/openstack/securityGroups },
      { group: hostwright.dev, path: spec/template/spec/openstack/securityGroups } ] }
