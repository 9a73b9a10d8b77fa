# Made by `hostwright schema --kustomize`.
nameReference:
  - kind: Secret
    version: v1
    fieldSpecs:
      - { group: hostwright.dev, kind: HostProvider, path: spec/secretRef/name }
      - { group: hostwright.dev, kind: HostCluster, path: spec/secretRef/name }
      - { group: hostwright.dev, kind: HostPool, path: spec/template/spec/userData/secretRef/name }
      - { group: hostwright.dev, kind: HostPool, path: spec/template/spec/networkData/secretRef/name }
      - { group: hostwright.dev, kind: Host, path: spec/userData/secretRef/name }
      - { group: hostwright.dev, kind: Host, path: spec/networkData/secretRef/name }
      - { group: hostwright.dev, kind: Host, path: spec/ironic/bmcSecretRef/name }
  - kind: ConfigMap
    version: v1
    fieldSpecs:
      - { group: hostwright.dev, kind: HostPool, path: spec/template/spec/userData/configMapRef/name }
      - { group: hostwright.dev, kind: HostPool, path: spec/template/spec/networkData/configMapRef/name }
      - { group: hostwright.dev, kind: Host, path: spec/userData/configMapRef/name }
      - { group: hostwright.dev, kind: Host, path: spec/networkData/configMapRef/name }
  - kind: HostProvider
    group: hostwright.dev
    fieldSpecs:
      - { group: hostwright.dev, kind: HostNetwork, path: spec/provider }
      - { group: hostwright.dev, kind: HostFirewall, path: spec/provider }
      - { group: hostwright.dev, kind: HostPlacementGroup, path: spec/provider }
      - { group: hostwright.dev, kind: HostLoadBalancer, path: spec/provider }
      - { group: hostwright.dev, kind: HostPool, path: spec/template/spec/provider }
      - { group: hostwright.dev, kind: Host, path: spec/provider }
  - kind: HostCluster
    group: hostwright.dev
    fieldSpecs:
      - { group: hostwright.dev, kind: HostPool, path: spec/template/spec/node/cluster }
      - { group: hostwright.dev, kind: Host, path: spec/node/cluster }
