# Made by `pnpm generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostproviders.hostwright.dev
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: hostwright.dev
  scope: Namespaced
  names:
    kind: HostProvider
    plural: hostproviders
    singular: hostprovider
    categories:
      - hostwright
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Type
          type: string
          jsonPath: .spec.type
        - name: Fleet
          type: string
          jsonPath: .spec.fleet
        - name: Orphans
          type: integer
          jsonPath: .status.orphanCount
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: One account at a provider.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              type: object
              required:
                - type
                - fleet
                - secretRef
              properties:
                type:
                  type: string
                  enum:
                    - hetznerCloud
                    - hetznerRobot
                    - equinix
                    - openstack
                    - ironic
                  description: The kind of provider. It cannot change once hosts are bound.
                fleet:
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  maxLength: 40
                  description: The ownership mark. Two fleets can share an account. It cannot change once hosts are bound.
                secretRef:
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      maxLength: 253
                      description: The secret's name, in the same namespace.
                  description: The secret with the account's credentials and endpoint.
                mode:
                  type: string
                  enum:
                    - Manage
                    - Observe
                  description: Observe writes nothing to the provider or to Nodes. Default Manage.
                maxInFlight:
                  type: integer
                  minimum: 1
                  maximum: 100000
                  description: How many hosts may install at once. Default 50 for physical hosts, else all.
                maxDestroy:
                  type: integer
                  minimum: 0
                  maximum: 100000
                  description: "How many servers may be destroyed in an hour without approval. Default: 3, or a tenth of the fleet if more."
                maxCreate:
                  type: integer
                  minimum: 0
                  maximum: 100000
                  description: "How many cloud servers may be added in an hour without approval. Default: 20, or the fleet's size if more."
                overwriteUntil:
                  type: string
                  pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2}))?$
                  description: Until this time, any unknown machine of this provider may be wiped and installed. It is for a new rack.
                listingInterval:
                  type: string
                  pattern: ^([0-9]+(ms|s|m|h))+$
                  description: Time between listings at rest. Default 1m, or longer to spare a budget.
                listingLag:
                  type: string
                  pattern: ^([0-9]+(ms|s|m|h))+$
                  description: The longest that a listing may miss a new server. Default 1m.
                requestTimeout:
                  type: string
                  pattern: ^([0-9]+(ms|s|m|h))+$
                  description: The deadline of one request. Default 30s.
                hetznerRobot:
                  type: object
                  properties:
                    providerIDFormat:
                      type: string
                      enum:
                        - hrobot
                        - legacy
                      description: Provider IDs as `hrobot://N`, or as the older `hcloud://bm-N`. Default hrobot.
                openstack:
                  type: object
                  properties:
                    regionalProviderID:
                      type: boolean
                      description: Write providerIDs as `openstack://REGION/ID`, for a cloud controller run with OS_CCM_REGIONAL. Default false.
                    softSpread:
                      type: boolean
                      description: Let the members of a pool with `spread.hosts` share a hypervisor when no other has room. It applies to new server groups. Default false.
                  description: Settings of an OpenStack project.
              description: One account at a provider.
              x-kubernetes-validations:
                - rule: "!has(self.hetznerRobot) || self.type == 'hetznerRobot'"
                  message: the block hetznerRobot is for a HostProvider of that type
                - rule: "!has(self.openstack) || self.type == 'openstack'"
                  message: the block openstack is for a HostProvider of that type
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              description: What the manager has observed.
              x-kubernetes-map-type: atomic
              default:
                observedGeneration: -1
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this status is about.
                  default: -1
                conditions:
                  type: array
                  description: Ready, Reconciling, Stalled and Drifted.
                  maxItems: 32
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      type:
                        type: string
                        maxLength: 64
                orphanCount:
                  type: integer
                  description: Servers that have this fleet's mark and no Host.
                hold:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: What waits for a person. Its id goes in the annotation request.hostwright.dev/approve.
          x-kubernetes-validations:
            - rule: self.spec.type == oldSelf.spec.type || has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, has(c.type) && c.type == 'Stalled')
              fieldPath: .spec.type
              message: this cannot change; add a new HostProvider
            - rule: self.spec.fleet == oldSelf.spec.fleet || has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, has(c.type) && c.type == 'Stalled')
              fieldPath: .spec.fleet
              message: this cannot change; add a new HostProvider
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostclusters.hostwright.dev
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: hostwright.dev
  scope: Namespaced
  names:
    kind: HostCluster
    plural: hostclusters
    singular: hostcluster
    categories:
      - hostwright
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Version
          type: string
          jsonPath: .status.controlPlane.version
        - name: Quorum
          type: boolean
          jsonPath: .status.controlPlane.quorum
        - name: Endpoint
          type: string
          jsonPath: .status.controlPlane.endpoint
          priority: 1
        - name: Certificates-End
          type: string
          jsonPath: .status.controlPlane.certificatesExpireAt
          priority: 1
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: A Kubernetes cluster that hosts join.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              type: object
              properties:
                secretRef:
                  type: object
                  required:
                    - name
                  properties:
                    name:
                      type: string
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      maxLength: 253
                      description: The secret's name, in the same namespace.
                  description: "A secret with the key `kubeconfig`. Without it or `kubeadm`: the manager's own cluster."
                endpoint:
                  type: object
                  properties:
                    address:
                      type: string
                      minLength: 1
                      description: The API server's address as hosts reach it. It is trusted as written.
                      pattern: ^(\[[0-9a-fA-F:.]+\]|[a-zA-Z0-9]([-.a-zA-Z0-9]*[a-zA-Z0-9])?):([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])$
                    loadBalancer:
                      type: string
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      maxLength: 63
                      description: The HostLoadBalancer in front of the API servers, in place of `address`.
                  description: "What hosts join. Default: the address in kube-public/cluster-info, or else the kubeconfig's."
                  x-kubernetes-validations:
                    - rule: "[has(self.address), has(self.loadBalancer)].exists_one(given, given)"
                      message: give one of address and loadBalancer
                kubeadm:
                  type: object
                  required:
                    - version
                    - keysSecretRef
                  properties:
                    version:
                      type: string
                      minLength: 1
                      description: The version of Kubernetes. Raising it upgrades the cluster.
                      pattern: ^v1\.(3[1-9]|[4-9][0-9])\.(0|[1-9][0-9]{0,2})$
                    keysSecretRef:
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          maxLength: 253
                          description: The secret's name, in the same namespace.
                      description: The secret that `hostwright keys` made.
                    manifests:
                      type: array
                      items:
                        type: object
                        properties:
                          inline:
                            type: string
                            description: The text itself.
                          secretRef:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                type: string
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                maxLength: 253
                                description: The secret's name.
                              key:
                                type: string
                                pattern: ^(value|user-data[-._a-zA-Z0-9]*)$
                                description: The key to read. Default `value`. Other keys are refused, so that no credential can be sent to a host.
                            description: A secret that holds the text.
                          configMapRef:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                type: string
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                maxLength: 253
                                description: The ConfigMap's name.
                              key:
                                type: string
                                minLength: 1
                                description: "The key to read. Default: all, by name."
                            description: A ConfigMap that holds the YAML.
                        x-kubernetes-validations:
                          - rule: "[has(self.inline), has(self.configMapRef), has(self.secretRef)].exists_one(given, given)"
                            message: give one of inline, configMapRef and secretRef
                      maxItems: 100
                      description: Applied in order once the API answers, and again when they change.
                    clusterConfiguration:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      description: Fields of kubeadm's ClusterConfiguration. A change replaces the members.
                    kubeletConfiguration:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      description: Fields of the KubeletConfiguration. A change replaces all Nodes.
                  description: Hostwright builds and upgrades this cluster.
                maxUnavailable:
                  type: integer
                  minimum: 1
                  maximum: 100000
                  description: How many named hosts may be out at once, across providers. Default 1.
                certificates:
                  type: object
                  properties:
                    serving:
                      type: boolean
                      description: Decide kubelets' serving certificate requests. Default true.
                    client:
                      type: boolean
                      description: Decide kubelets' client certificate requests. Default false.
                    maxLifetime:
                      type: string
                      pattern: ^([0-9]+(ms|s|m|h))+$
                      description: The longest lifetime that a request may ask for. Default 8808h (367 days).
                  description: Which certificate requests of this cluster's hosts are decided.
              description: A Kubernetes cluster that hosts join.
              x-kubernetes-validations:
                - rule: "!has(self.kubeadm) || (has(self.endpoint) && !has(self.secretRef))"
                  message: with kubeadm, give an endpoint and no secretRef
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              description: What the manager has observed.
              x-kubernetes-map-type: atomic
              default:
                observedGeneration: -1
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this status is about.
                  default: -1
                conditions:
                  type: array
                  description: Ready, Reconciling, Stalled and Drifted.
                  maxItems: 32
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      type:
                        type: string
                        maxLength: 64
                unavailable:
                  type: array
                  description: The named hosts that may be out of service.
                  items:
                    type: string
                removed:
                  type: array
                  description: Removed hosts that count as out if they are put back.
                  items:
                    type: string
                leftNodes:
                  type: array
                  description: Nodes to delete once the cluster can be reached.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                controlPlane:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: "With kubeadm: its versions, members, quorum and the end of its certificates."
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostaddresspools.hostwright.dev
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: hostwright.dev
  scope: Namespaced
  names:
    kind: HostAddressPool
    plural: hostaddresspools
    singular: hostaddresspool
    categories:
      - hostwright
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Allocated
          type: integer
          jsonPath: .status.allocated
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: Static addresses for hosts.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              type: object
              required:
                - ranges
                - prefix
              properties:
                ranges:
                  type: array
                  items:
                    type: string
                    minLength: 1
                    description: A range such as 10.20.0.10-10.20.0.250, a CIDR, or one address.
                  minItems: 1
                  maxItems: 1000
                  description: The addresses to give out. They are all IPv4 or all IPv6.
                prefix:
                  type: integer
                  minimum: 0
                  maximum: 128
                  description: The subnet's prefix length, for `@@hostwright.prefix.NAME@@`.
                gateway:
                  type: string
                  minLength: 1
                  description: The subnet's gateway, for `@@hostwright.gateway.NAME@@`. It is never given out.
                  maxLength: 49
                  x-kubernetes-validations:
                    - rule: isIP(self)
                      message: give an IP address
                alias:
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  maxLength: 63
                  description: "The NAME in its placeholders. Default: its own name. Kustomize's `namePrefix` leaves this one as it is."
              description: Static addresses for hosts.
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              description: What the manager has observed.
              x-kubernetes-map-type: atomic
              default:
                observedGeneration: -1
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this status is about.
                  default: -1
                conditions:
                  type: array
                  description: Ready, Reconciling, Stalled and Drifted.
                  maxItems: 32
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      type:
                        type: string
                        maxLength: 64
                allocated:
                  type: integer
                  description: How many addresses are given out.
                allocations:
                  type: array
                  description: Which host has which address.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostnetworks.hostwright.dev
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: hostwright.dev
  scope: Namespaced
  names:
    kind: HostNetwork
    plural: hostnetworks
    singular: hostnetwork
    categories:
      - hostwright
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Provider
          type: string
          jsonPath: .spec.provider
        - name: Id
          type: string
          jsonPath: .status.id
        - name: CIDR
          type: string
          jsonPath: .spec.cidr
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: A private network at a cloud.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              type: object
              required:
                - provider
                - cidr
              properties:
                provider:
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  maxLength: 63
                  description: The HostProvider that holds it. It cannot change.
                deletionPolicy:
                  type: string
                  enum:
                    - Retain
                    - Delete
                  description: What removing this object does at the provider. Default Retain.
                adopt:
                  type: object
                  required:
                    - id
                  properties:
                    id:
                      x-kubernetes-int-or-string: true
                      description: The provider's id.
                  description: Take over one that exists.
                paused:
                  type: boolean
                  description: Observe it and change nothing. Default false.
                cidr:
                  type: string
                  minLength: 1
                  description: The network's IPv4 range, such as 10.0.0.0/16.
                  maxLength: 49
                  x-kubernetes-validations:
                    - rule: isCIDR(self) && cidr(self) == cidr(self).masked() && cidr(self).ip().family() == 4
                      message: give an IPv4 range with no host bits set, such as 10.0.0.0/16
                hetznerCloud:
                  type: object
                  properties:
                    zone:
                      type: string
                      minLength: 1
                      description: The network zone of the servers' locations, such as us-east. Default eu-central.
                    subnets:
                      type: array
                      items:
                        type: string
                        minLength: 1
                      description: "The ranges that servers and load balancers get addresses from. Default: the first /24 of `cidr`."
                      minItems: 1
                      maxItems: 49
                    vSwitch:
                      type: object
                      required:
                        - id
                        - cidr
                      properties:
                        id:
                          type: integer
                          minimum: 1
                          maximum: 2147483647
                          description: The vSwitch's id in Robot.
                        cidr:
                          type: string
                          minLength: 1
                          description: The range of the dedicated servers' addresses. It lies inside the network's.
                        exposeRoutes:
                          type: boolean
                          description: Let the dedicated servers use the network's routes. Default false.
                      description: Connects dedicated servers to the network.
                  description: A Hetzner Cloud network.
                openstack:
                  type: object
                  properties:
                    externalNetwork:
                      type: string
                      minLength: 1
                      description: "The name or id of the external network that a router leads to. Default: no router."
                    dnsServers:
                      type: array
                      items:
                        type: string
                        minLength: 1
                        description: A name server's address.
                        format: ipv4
                      x-kubernetes-list-type: set
                      description: "The name servers that DHCP hands out. Default: the cloud's."
                    mtu:
                      type: integer
                      minimum: 68
                      maximum: 100000
                      description: "The largest packet, in bytes. Default: the cloud's."
                  description: A Neutron network with one subnet.
              description: A private network at a cloud.
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              description: What the manager has observed.
              x-kubernetes-map-type: atomic
              default:
                observedGeneration: -1
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this status is about.
                  default: -1
                conditions:
                  type: array
                  description: Ready, Reconciling, Stalled and Drifted.
                  maxItems: 32
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      type:
                        type: string
                        maxLength: 64
                id:
                  type: string
                  description: The provider's id.
                hold:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: What waits for a person. Its id goes in the annotation request.hostwright.dev/approve.
                record:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: The manager's own notes.
          x-kubernetes-validations:
            - rule: self.spec.provider == oldSelf.spec.provider || !(oldSelf.status.observedGeneration < 0 || has(oldSelf.status.id)) || has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, has(c.type) && c.type == 'Stalled')
              fieldPath: .spec.provider
              message: this cannot change; add a new HostNetwork
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostfirewalls.hostwright.dev
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: hostwright.dev
  scope: Namespaced
  names:
    kind: HostFirewall
    plural: hostfirewalls
    singular: hostfirewall
    categories:
      - hostwright
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Provider
          type: string
          jsonPath: .spec.provider
        - name: Id
          type: string
          jsonPath: .status.id
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: A firewall, or a security group.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              type: object
              required:
                - provider
                - rules
              properties:
                provider:
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  maxLength: 63
                  description: The HostProvider that holds it. It cannot change.
                deletionPolicy:
                  type: string
                  enum:
                    - Retain
                    - Delete
                  description: What removing this object does at the provider. Default Retain.
                adopt:
                  type: object
                  required:
                    - id
                  properties:
                    id:
                      x-kubernetes-int-or-string: true
                      description: The provider's id.
                  description: Take over one that exists.
                paused:
                  type: boolean
                  description: Observe it and change nothing. Default false.
                rules:
                  type: array
                  items:
                    type: object
                    required:
                      - direction
                      - protocol
                      - cidrs
                    properties:
                      direction:
                        type: string
                        enum:
                          - in
                          - out
                        description: With no `out` rule, all outgoing traffic passes.
                      protocol:
                        type: string
                        enum:
                          - tcp
                          - udp
                          - icmp
                          - esp
                          - gre
                        description: The protocol.
                      port:
                        x-kubernetes-int-or-string: true
                        description: "For tcp and udp: a port, or a range such as 30000-32767. Default: all."
                        minimum: 1
                        maximum: 65535
                        pattern: ^([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])(-([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?$
                      cidrs:
                        type: array
                        items:
                          type: string
                          minLength: 1
                          description: A range, such as 192.0.2.0/24 or ::/0.
                          maxLength: 49
                          x-kubernetes-validations:
                            - rule: isCIDR(self) && cidr(self) == cidr(self).masked()
                              message: give a range with no host bits set, such as 192.0.2.0/24 or ::/0
                        minItems: 1
                        maxItems: 100
                        description: Where the traffic comes from, or for `out` where it goes.
                      description:
                        type: string
                        minLength: 1
                        description: Shown at the provider.
                        maxLength: 200
                    x-kubernetes-validations:
                      - rule: "!has(self.port) || self.protocol in ['tcp', 'udp']"
                        message: only tcp and udp have ports
                  maxItems: 500
                  description: What may pass. Other incoming traffic is dropped.
              description: A firewall, or a security group.
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              description: What the manager has observed.
              x-kubernetes-map-type: atomic
              default:
                observedGeneration: -1
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this status is about.
                  default: -1
                conditions:
                  type: array
                  description: Ready, Reconciling, Stalled and Drifted.
                  maxItems: 32
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      type:
                        type: string
                        maxLength: 64
                id:
                  type: string
                  description: The provider's id.
                hold:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: What waits for a person. Its id goes in the annotation request.hostwright.dev/approve.
                record:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: The manager's own notes.
          x-kubernetes-validations:
            - rule: self.spec.provider == oldSelf.spec.provider || !(oldSelf.status.observedGeneration < 0 || has(oldSelf.status.id)) || has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, has(c.type) && c.type == 'Stalled')
              fieldPath: .spec.provider
              message: this cannot change; add a new HostFirewall
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostplacementgroups.hostwright.dev
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: hostwright.dev
  scope: Namespaced
  names:
    kind: HostPlacementGroup
    plural: hostplacementgroups
    singular: hostplacementgroup
    categories:
      - hostwright
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Provider
          type: string
          jsonPath: .spec.provider
        - name: Id
          type: string
          jsonPath: .status.id
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: A placement group that a HostPool has made for its `spread.hosts`.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              type: object
              required:
                - provider
              properties:
                provider:
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  maxLength: 63
                  description: The HostProvider that holds it. It cannot change.
              description: A placement group that a HostPool has made for its `spread.hosts`.
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              description: What the manager has observed.
              x-kubernetes-map-type: atomic
              default:
                observedGeneration: -1
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this status is about.
                  default: -1
                conditions:
                  type: array
                  description: Ready, Reconciling, Stalled and Drifted.
                  maxItems: 32
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      type:
                        type: string
                        maxLength: 64
                id:
                  type: string
                  description: The provider's id.
                hold:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: What waits for a person. Its id goes in the annotation request.hostwright.dev/approve.
                record:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: The manager's own notes.
          x-kubernetes-validations:
            - rule: self.spec.provider == oldSelf.spec.provider || !(oldSelf.status.observedGeneration < 0 || has(oldSelf.status.id)) || has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, has(c.type) && c.type == 'Stalled')
              fieldPath: .spec.provider
              message: this cannot change; add a new HostPlacementGroup
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostloadbalancers.hostwright.dev
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: hostwright.dev
  scope: Namespaced
  names:
    kind: HostLoadBalancer
    plural: hostloadbalancers
    singular: hostloadbalancer
    categories:
      - hostwright
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Provider
          type: string
          jsonPath: .spec.provider
        - name: Id
          type: string
          jsonPath: .status.id
        - name: Address
          type: string
          jsonPath: .status.addresses[0].address
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: A TCP load balancer.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              type: object
              required:
                - provider
                - ports
              properties:
                provider:
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  maxLength: 63
                  description: The HostProvider that holds it. It cannot change.
                deletionPolicy:
                  type: string
                  enum:
                    - Retain
                    - Delete
                  description: What removing this object does at the provider. Default Retain.
                adopt:
                  type: object
                  required:
                    - id
                  properties:
                    id:
                      x-kubernetes-int-or-string: true
                      description: The provider's id.
                  description: Take over one that exists.
                paused:
                  type: boolean
                  description: Observe it and change nothing. Default false.
                ports:
                  type: array
                  items:
                    type: object
                    required:
                      - port
                    properties:
                      port:
                        type: integer
                        minimum: 1
                        maximum: 65535
                        description: The TCP port that the balancer listens on.
                      targetPort:
                        type: integer
                        minimum: 1
                        maximum: 65535
                        description: "The targets' port. Default: the same."
                      proxyProtocol:
                        type: boolean
                        description: Tell the targets the client's address by the PROXY protocol. Default false.
                      healthCheck:
                        type: object
                        properties:
                          port:
                            type: integer
                            minimum: 1
                            maximum: 65535
                            description: "The port to check. Default: `targetPort`."
                          path:
                            type: string
                            minLength: 1
                            description: A path to ask for by HTTP. Without it, the check is a TCP connection.
                            pattern: ^/[!-~]*$
                        description: How the balancer tells that a target works.
                  minItems: 1
                  maxItems: 100
                  description: The services.
                  x-kubernetes-validations:
                    - rule: self.all(one, self.exists_one(other, other.port == one.port))
                      message: a port is listed twice
                targets:
                  type: object
                  properties:
                    pools:
                      type: array
                      items:
                        type: string
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        maxLength: 63
                        description: A HostPool.
                      description: Pools whose members get traffic.
                    hosts:
                      type: array
                      items:
                        type: string
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        maxLength: 63
                        description: A Host.
                      description: Hosts that get traffic.
                  description: Which servers get the traffic.
                hetznerCloud:
                  type: object
                  properties:
                    type:
                      type: string
                      minLength: 1
                      description: The load balancer type's name or id. Default lb11.
                    location:
                      type: string
                      minLength: 1
                      description: The location's name or id, such as fsn1. It is needed unless the spec has `adopt`.
                    network:
                      x-kubernetes-int-or-string: true
                      description: The name or id of a network, through which it then reaches its servers.
                    privateIP:
                      type: string
                      minLength: 1
                      description: A fixed IPv4 address in `network`.
                      format: ipv4
                    public:
                      type: boolean
                      description: Whether it answers on its public addresses. Default true.
                    algorithm:
                      type: string
                      enum:
                        - round_robin
                        - least_connections
                      description: How it picks a target. Default round_robin.
                  description: A Hetzner Cloud load balancer.
                openstack:
                  type: object
                  required:
                    - network
                  properties:
                    network:
                      type: string
                      minLength: 1
                      description: The HostNetwork, or the name or id of another network, on which the balancer has its address.
                    address:
                      type: string
                      minLength: 1
                      description: "Its address on that network. Default: any that is free."
                      format: ipv4
                    floatingIP:
                      type: object
                      properties:
                        network:
                          type: string
                          minLength: 1
                          description: Allocate an address on this external network, and release it with the balancer.
                        address:
                          type: string
                          minLength: 1
                          description: Attach this address, which the project already has. It is never released.
                          format: ipv4
                      description: A floating IP for the balancer. Give `network` or `address`.
                    driver:
                      type: string
                      minLength: 1
                      description: "Octavia's provider driver, such as amphora or ovn. Default: the cloud's."
                    flavorID:
                      type: string
                      minLength: 1
                      description: "The id of an Octavia flavor. Default: none."
                    availabilityZone:
                      type: string
                      minLength: 1
                      description: "One of Octavia's availability zones. Default: none."
                  description: An Octavia load balancer.
              description: A TCP load balancer.
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              description: What the manager has observed.
              x-kubernetes-map-type: atomic
              default:
                observedGeneration: -1
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this status is about.
                  default: -1
                conditions:
                  type: array
                  description: Ready, Reconciling, Stalled and Drifted.
                  maxItems: 32
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      type:
                        type: string
                        maxLength: 64
                id:
                  type: string
                  description: The provider's id.
                hold:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: What waits for a person. Its id goes in the annotation request.hostwright.dev/approve.
                record:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: The manager's own notes.
                addresses:
                  type: array
                  description: The balancer's addresses.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                targets:
                  type: array
                  description: Each target and its health.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
          x-kubernetes-validations:
            - rule: self.spec.provider == oldSelf.spec.provider || !(oldSelf.status.observedGeneration < 0 || has(oldSelf.status.id)) || has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, has(c.type) && c.type == 'Stalled')
              fieldPath: .spec.provider
              message: this cannot change; add a new HostLoadBalancer
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hostpools.hostwright.dev
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: hostwright.dev
  scope: Namespaced
  names:
    kind: HostPool
    plural: hostpools
    singular: hostpool
    categories:
      - hostwright
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.replicas
          labelSelectorPath: .status.selector
      additionalPrinterColumns:
        - name: Provider
          type: string
          jsonPath: .spec.template.spec.provider
        - name: Desired
          type: integer
          jsonPath: .spec.replicas
        - name: Current
          type: integer
          jsonPath: .status.replicas
        - name: Available
          type: integer
          jsonPath: .status.readyReplicas
        - name: Updated
          type: integer
          jsonPath: .status.updatedReplicas
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: A number of like servers.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 57
            spec:
              type: object
              required:
                - template
              properties:
                replicas:
                  type: integer
                  minimum: 0
                  maximum: 100000
                  description: "How many members. Left out: as many as it has, and at least one."
                autoscaling:
                  type: object
                  required:
                    - min
                    - max
                  properties:
                    min:
                      type: integer
                      minimum: 0
                      maximum: 100000
                      description: The fewest members.
                    max:
                      type: integer
                      minimum: 0
                      maximum: 100000
                      description: The most members, apart from the surge of an update.
                    resources:
                      type: object
                      additionalProperties:
                        type: string
                        pattern: ^[0-9]{1,15}(\.[0-9]{1,3})?(m|k|[MGTP]|[KMGTP]i)?$
                      description: 'What a new Node offers pods, where the provider cannot tell, such as `nvidia.com/gpu: "1"`.'
                  description: Let cluster-autoscaler set the size, in place of `replicas`.
                  x-kubernetes-validations:
                    - rule: self.min <= self.max
                      message: min is more than max
                hostSelector:
                  type: object
                  properties:
                    matchLabels:
                      type: object
                      additionalProperties:
                        type: string
                      description: Labels that a host must have.
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - operator
                        properties:
                          key:
                            type: string
                            minLength: 1
                            description: The label.
                          operator:
                            type: string
                            enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                            description: How the label is compared.
                          values:
                            type: array
                            items:
                              type: string
                              minLength: 1
                            description: The values, for In and NotIn.
                      description: Further conditions on its labels.
                  description: Which Available physical hosts the pool may claim.
                strategy:
                  type: string
                  enum:
                    - RollingUpdate
                    - OnDelete
                  description: OnDelete replaces an outdated member only when asked. Default RollingUpdate.
                maxSurge:
                  type: integer
                  minimum: 0
                  maximum: 100000
                  description: Extra members during an update. Default 1, or 0 where no spare host exists.
                maxUnavailable:
                  type: integer
                  minimum: 0
                  maximum: 100000
                  description: Members that may be out during an update. Default 0, or 1 without surge.
                minReadySeconds:
                  type: integer
                  minimum: 0
                  maximum: 100000
                  description: How long a member is Ready before it counts as available. Default 0.
                windows:
                  type: array
                  items:
                    type: object
                    required:
                      - schedule
                      - duration
                    properties:
                      schedule:
                        type: string
                        minLength: 1
                        description: "When it opens, as a cron expression: minute, hour, day of month, month and day of week."
                        pattern: ^(@[a-z]+|[^ :]+( +[^ :]+){4})$
                        maxLength: 200
                      duration:
                        type: string
                        pattern: ^([0-9]+(ms|s|m|h))+$
                        description: How long it stays open.
                      timeZone:
                        type: string
                        minLength: 1
                        description: The schedule's IANA time zone, such as Europe/Berlin. Default UTC.
                  minItems: 1
                  description: "Maintenance windows. Outside them, no update that stops or replaces a server begins. Default: always."
                maxAge:
                  type: string
                  minLength: 1
                  description: Replace each member once its system is this old, so that it takes up what the image's name stands for now.
                  pattern: ^([0-9]+(m|h|d))+$
                reuseHosts:
                  type: boolean
                  description: "Physical pools: an update reinstalls each member on the same host, under the same name."
                spread:
                  type: object
                  properties:
                    locations:
                      type: array
                      items:
                        type: string
                        minLength: 1
                      description: "Cloud pools: the locations to spread over."
                    hosts:
                      type: boolean
                      description: "Cloud pools: keep members on different physical machines, in placement groups of ten. Default false."
                    label:
                      type: string
                      minLength: 1
                      description: "Physical pools: the Host label to spread over, such as a rack."
                  description: Keep members evenly spread.
                readiness:
                  type: object
                  required:
                    - port
                  properties:
                    port:
                      type: integer
                      minimum: 1
                      maximum: 65535
                      description: The TCP port that has to accept a connection.
                    path:
                      type: string
                      minLength: 1
                      description: A path that has to answer an HTTP GET on that port with a status below 400.
                      pattern: ^/[!-~]*$
                  description: How to tell that a new member works. Without it or `node`, a rolling update counts against maxDestroy.
                repair:
                  type: object
                  required:
                    - after
                  properties:
                    after:
                      type: string
                      pattern: ^([0-9]+(ms|s|m|h))+$
                      description: How long a member is unhealthy before it is rebooted, and again before it is replaced.
                    maxUnhealthy:
                      type: integer
                      minimum: 0
                      maximum: 100000
                      description: "Repair stops while more are unhealthy. Default: 1, or a fifth of the pool if more."
                    quarantineAfter:
                      type: integer
                      minimum: 1
                      maximum: 100000
                      description: Failures of one physical server before it is set aside. Default 2.
                  description: Repair unhealthy members. Off unless set.
                paused:
                  type: boolean
                  description: Neither scale, update nor repair. Default false.
                adopt:
                  type: array
                  items:
                    type: object
                    required:
                      - name
                      - serverId
                    properties:
                      name:
                        type: string
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        maxLength: 63
                        description: "The member's name: the server's and its Node's."
                      serverId:
                        x-kubernetes-int-or-string: true
                        description: The provider's id of the server.
                  description: "Cloud pools: running servers to take over as members."
                previousName:
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  maxLength: 63
                  description: The name that this pool had before. Its members are marked anew and kept.
                deletionPolicy:
                  type: string
                  enum:
                    - Retain
                    - Delete
                  description: What removing this pool does to its members' servers. Default Retain.
                template:
                  type: object
                  required:
                    - spec
                  properties:
                    metadata:
                      type: object
                      properties:
                        labels:
                          type: object
                          additionalProperties:
                            type: string
                          description: Labels for the members of a cloud pool.
                    spec:
                      type: object
                      required:
                        - provider
                      properties:
                        provider:
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          maxLength: 63
                          description: The HostProvider that holds this host.
                        hostname:
                          type: string
                          minLength: 1
                          description: "The name of the server and of its Node. Takes placeholders. Default: the Host's name."
                          maxLength: 253
                        userData:
                          type: object
                          properties:
                            inline:
                              type: string
                              description: The text itself.
                            secretRef:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  maxLength: 253
                                  description: The secret's name.
                                key:
                                  type: string
                                  pattern: ^(value|user-data[-._a-zA-Z0-9]*)$
                                  description: The key to read. Default `value`. Other keys are refused, so that no credential can be sent to a host.
                              description: A secret that holds the text.
                            configMapRef:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  maxLength: 253
                                  description: The ConfigMap's name.
                                key:
                                  type: string
                                  minLength: 1
                                  description: The key to read. Default `value`.
                              description: A ConfigMap that holds the text. Its content counts as if it were inline.
                            gzipBase64:
                              type: string
                              minLength: 1
                              description: The text itself, gzipped and in base64.
                          description: First-boot data, such as a cloud-config. Takes placeholders.
                          x-kubernetes-map-type: atomic
                          x-kubernetes-validations:
                            - rule: "[has(self.inline), has(self.secretRef), has(self.configMapRef), has(self.gzipBase64)].exists_one(given, given)"
                              message: give one of inline, gzipBase64, configMapRef and secretRef
                        networkData:
                          type: object
                          properties:
                            inline:
                              type: string
                              description: The text itself.
                            secretRef:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  maxLength: 253
                                  description: The secret's name.
                                key:
                                  type: string
                                  pattern: ^(value|user-data[-._a-zA-Z0-9]*)$
                                  description: The key to read. Default `value`. Other keys are refused, so that no credential can be sent to a host.
                              description: A secret that holds the text.
                            configMapRef:
                              type: object
                              required:
                                - name
                              properties:
                                name:
                                  type: string
                                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                                  maxLength: 253
                                  description: The ConfigMap's name.
                                key:
                                  type: string
                                  minLength: 1
                                  description: The key to read. Default `value`.
                              description: A ConfigMap that holds the text. Its content counts as if it were inline.
                          description: Network settings of a physical host. Takes placeholders.
                          x-kubernetes-map-type: atomic
                          x-kubernetes-validations:
                            - rule: "[has(self.inline), has(self.secretRef), has(self.configMapRef)].exists_one(given, given)"
                              message: give one of inline, configMapRef and secretRef
                        vars:
                          type: object
                          additionalProperties:
                            type: string
                            pattern: ^[^\x00-\x1f\x7f]*$
                          description: Values for `@@hostwright.vars.NAME@@`.
                        addressPools:
                          type: array
                          items:
                            type: string
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            maxLength: 63
                            description: A HostAddressPool.
                          description: Each of these gives the host a static address, as `@@hostwright.address.POOL@@`.
                        provisioningTimeout:
                          type: string
                          pattern: ^([0-9]+(ms|s|m|h))+$
                          description: How long the host may take to become Ready before it is Stalled. Default 20m; 1h for physical hosts.
                        node:
                          type: object
                          required:
                            - cluster
                          properties:
                            cluster:
                              type: string
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                              maxLength: 63
                              description: The HostCluster that this host joins.
                            labels:
                              type: object
                              additionalProperties:
                                type: string
                              description: Labels kept on the Node.
                            annotations:
                              type: object
                              additionalProperties:
                                type: string
                              description: Annotations kept on the Node.
                            taints:
                              type: array
                              items:
                                type: object
                                required:
                                  - key
                                  - effect
                                properties:
                                  key:
                                    type: string
                                    minLength: 1
                                    description: The taint's key.
                                  value:
                                    type: string
                                    description: The taint's value.
                                  effect:
                                    type: string
                                    enum:
                                      - NoSchedule
                                      - PreferNoSchedule
                                      - NoExecute
                                    description: The taint's effect.
                              description: Taints kept on the Node.
                            join:
                              type: string
                              enum:
                                - kubeadm
                              description: Add a ready-made `kubeadm join` to the user data.
                            role:
                              type: string
                              enum:
                                - Worker
                                - ControlPlane
                              description: ControlPlane makes it a member of a cluster with `kubeadm`. Default Worker.
                            drain:
                              type: object
                              properties:
                                timeout:
                                  type: string
                                  pattern: ^([0-9]+(ms|s|m|h))+$
                                  description: How long evictions may take before the host is Stalled. Default 10m.
                                volumeTimeout:
                                  type: string
                                  pattern: ^([0-9]+(ms|s|m|h))+$
                                  description: How long volumes may take to detach. Default 5m.
                                force:
                                  type: boolean
                                  description: Go on once a deadline has passed, with pods or volumes left. Default false.
                              description: What happens before the host is destroyed, reinstalled, rebooted or powered off.
                          description: Set when this host is a Kubernetes Node.
                          x-kubernetes-validations:
                            - rule: "!has(self.role) || self.role != 'ControlPlane' || has(self.join)"
                              message: "a member of the control plane needs `join: kubeadm`"
                        hetznerCloud:
                          type: object
                          required:
                            - serverType
                            - image
                            - location
                          properties:
                            serverType:
                              type: string
                              minLength: 1
                              description: The server type's name or id, such as cx23.
                            image:
                              x-kubernetes-int-or-string: true
                              description: A system image's name, such as ubuntu-24.04, or a snapshot's id.
                            location:
                              type: string
                              minLength: 1
                              description: The location's name or id, such as fsn1.
                            fallbacks:
                              type: array
                              items:
                                type: object
                                properties:
                                  serverType:
                                    type: string
                                    minLength: 1
                                    description: "The server type to try. Default: the first choice's."
                                  location:
                                    type: string
                                    minLength: 1
                                    description: "The location to try. Default: the first choice's."
                              description: What to try, in order, when the first choice is out of stock.
                            sshKeys:
                              type: array
                              items:
                                x-kubernetes-int-or-string: true
                                description: The name or id of an SSH key.
                              description: The project's SSH keys that may log in as root.
                            networks:
                              type: array
                              items:
                                x-kubernetes-int-or-string: true
                                description: The name or id of a network.
                              description: Private networks to join.
                            privateIP:
                              type: string
                              minLength: 1
                              description: A fixed IPv4 address in the first of `networks`.
                              format: ipv4
                            firewalls:
                              type: array
                              items:
                                x-kubernetes-int-or-string: true
                                description: The name or id of a firewall.
                              description: Firewalls to apply.
                            volumes:
                              type: array
                              items:
                                x-kubernetes-int-or-string: true
                                description: The name or id of a volume.
                              description: Existing volumes to attach. They are never formatted or deleted.
                            placementGroup:
                              x-kubernetes-int-or-string: true
                              description: The name or id of a placement group.
                            labels:
                              type: object
                              additionalProperties:
                                type: string
                              description: Labels kept on the server. Other people's labels stay.
                            publicIPv4:
                              type: boolean
                              description: Whether the server has a public IPv4 address. Default true.
                            publicIPv6:
                              type: boolean
                              description: Whether the server has a public IPv6 network. Default true.
                            primaryIPv4:
                              x-kubernetes-int-or-string: true
                              description: The name or id of an existing primary IPv4. It outlives the server.
                            primaryIPv6:
                              x-kubernetes-int-or-string: true
                              description: The name or id of an existing primary IPv6. It outlives the server.
                          description: A Hetzner Cloud server.
                        hetznerRobot:
                          type: object
                          properties:
                            image:
                              type: object
                              required:
                                - url
                              properties:
                                url:
                                  type: string
                                  minLength: 1
                                  description: An http(s) URL, or a path in the rescue system such as /root/.oldroot/nfs/images/….
                                  pattern: ^(https?://|/)[^\x00-\x20\x7f]+$
                                  maxLength: 4096
                                checksum:
                                  type: string
                                  minLength: 1
                                  description: The digest of the file as it is downloaded. It is checked before any disk is written.
                                  pattern: ^((sha256:)?[0-9a-fA-F]{64}|(sha512:)?[0-9a-fA-F]{128})$
                                format:
                                  type: string
                                  enum:
                                    - tar
                                    - raw
                                  description: A root file system for installimage, or a whole disk's image. Default tar.
                                seed:
                                  type: string
                                  enum:
                                    - nocloud
                                    - ignition
                                  description: "Where a raw image looks for user data: a CIDATA partition (Talos, cloud-init), or config.ign on the OEM partition (Flatcar). Default nocloud."
                              description: The system to install.
                            raidLevel:
                              type: integer
                              enum:
                                - 0
                                - 1
                                - 5
                                - 6
                                - 10
                              description: Software RAID across the root devices. Default 1 where there are several.
                            partitions:
                              type: array
                              items:
                                type: object
                                required:
                                  - size
                                properties:
                                  mount:
                                    type: string
                                    minLength: 1
                                    description: The mount point, or `swap`.
                                    pattern: ^(swap|/|(/[a-z0-9_][-a-z0-9_.]*)+)$
                                  volumeGroup:
                                    type: string
                                    minLength: 1
                                    description: "In place of `mount`: the LVM volume group that fills this partition."
                                    pattern: ^[a-z][a-z0-9_]*$
                                    maxLength: 64
                                  filesystem:
                                    type: string
                                    enum:
                                      - ext4
                                      - ext3
                                      - xfs
                                      - btrfs
                                    description: The file system. Default ext4.
                                  size:
                                    type: string
                                    minLength: 1
                                    description: Such as 512M, 40G or 2T, or `all` for the rest.
                                    pattern: ^([1-9][0-9]{0,7}[MGT]|all)$
                              minItems: 1
                              maxItems: 64
                              description: "Default: 1G for /boot and the rest for /. A UEFI machine gets its EFI partition by itself."
                            logicalVolumes:
                              type: array
                              items:
                                type: object
                                required:
                                  - volumeGroup
                                  - name
                                  - mount
                                  - size
                                properties:
                                  volumeGroup:
                                    type: string
                                    minLength: 1
                                    description: The volume group that holds it.
                                    pattern: ^[a-z][a-z0-9_]*$
                                    maxLength: 64
                                  name:
                                    type: string
                                    minLength: 1
                                    description: The volume's name.
                                    pattern: ^[a-z][a-z0-9_]*$
                                    maxLength: 64
                                  mount:
                                    type: string
                                    minLength: 1
                                    description: The mount point, or `swap`.
                                    pattern: ^(swap|/|(/[a-z0-9_][-a-z0-9_.]*)+)$
                                  filesystem:
                                    type: string
                                    enum:
                                      - ext4
                                      - ext3
                                      - xfs
                                      - btrfs
                                    description: The file system. Default ext4.
                                  size:
                                    type: string
                                    minLength: 1
                                    description: Such as 512M, 40G or 2T, or `all` for the rest.
                                    pattern: ^([1-9][0-9]{0,7}[MGT]|all)$
                              maxItems: 256
                              description: LVM volumes.
                            postInstall:
                              type: string
                              minLength: 1
                              description: "A script that runs inside the new system before its first boot. Default shell: bash."
                            readyPort:
                              type: integer
                              minimum: 1
                              maximum: 65535
                              description: The first boot has succeeded once this TCP port answers. For systems that allow no SSH login.
                          description: What the pool installs on Hetzner Robot hosts.
                        equinix:
                          type: object
                          required:
                            - plan
                            - operatingSystem
                            - metro
                          properties:
                            plan:
                              type: string
                              minLength: 1
                              description: The plan's slug, such as c3.small.x86.
                            operatingSystem:
                              type: string
                              minLength: 1
                              description: The operating system's slug, such as ubuntu_24_04, or custom_ipxe.
                            metro:
                              type: string
                              minLength: 1
                              description: The metro's code, such as da, or `any`.
                            reservation:
                              type: string
                              pattern: ^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|next-available|on-demand)$
                              description: The reserved hardware to use. Default `on-demand`.
                            fallbacks:
                              type: array
                              items:
                                type: object
                                properties:
                                  plan:
                                    type: string
                                    minLength: 1
                                    description: "The plan to try. Default: the first choice's."
                                  metro:
                                    type: string
                                    minLength: 1
                                    description: "The metro to try. Default: the first choice's."
                                  reservation:
                                    type: string
                                    pattern: ^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|next-available|on-demand)$
                                    description: "The reservation to try. Default: the first choice's."
                              description: What to try, in order, when the first choice is out of stock.
                            ipxeScriptUrl:
                              type: string
                              minLength: 1
                              description: The iPXE script that custom_ipxe boots.
                            alwaysPxe:
                              type: boolean
                              description: Boot from iPXE every time, and not only the first.
                            sshKeys:
                              type: array
                              items:
                                type: string
                                minLength: 1
                              description: Labels or ids of the project's SSH keys. With neither this nor `sshUsers`, Equinix installs every key of the project and its organisation; `[]` installs none.
                            sshUsers:
                              type: array
                              items:
                                type: string
                                pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                              description: Ids of the users whose own SSH keys are installed.
                            publicIPv4:
                              type: boolean
                              description: Whether the device has a public IPv4 address. Default true.
                            publicIPv6:
                              type: boolean
                              description: Whether the device has a public IPv6 address. Default true.
                            billingCycle:
                              type: string
                              enum:
                                - hourly
                                - daily
                                - monthly
                                - yearly
                              description: How the device is billed.
                            description:
                              type: string
                              description: The description kept on the device.
                            tags:
                              type: array
                              items:
                                type: string
                                minLength: 1
                              description: Tags kept on the device. Other people's tags stay.
                            preserveData:
                              type: boolean
                              description: Spare all disks but the system's in a reinstall. Default false.
                          description: An Equinix Metal device.
                        openstack:
                          type: object
                          required:
                            - flavor
                            - image
                            - networks
                          properties:
                            flavor:
                              x-kubernetes-int-or-string: true
                              description: The flavor's name or id.
                            image:
                              type: string
                              minLength: 1
                              description: The image's name or id.
                              maxLength: 255
                            networks:
                              type: array
                              items:
                                type: string
                                minLength: 1
                                description: A HostNetwork, or another network's name or id.
                              description: The server gets one port on each of these networks, in order.
                            securityGroups:
                              type: array
                              items:
                                type: string
                                minLength: 1
                                description: A HostFirewall, or another security group's name or id.
                              minItems: 1
                              description: "The security groups of the server's ports. Default: the project's `default` group."
                            keyPair:
                              type: string
                              minLength: 1
                              description: The name of a key pair of the user who logs in.
                            availabilityZone:
                              type: string
                              minLength: 1
                              description: "The availability zone. Default: Nova chooses."
                            serverGroup:
                              type: string
                              minLength: 1
                              description: The name or id of an existing server group, for affinity or anti-affinity.
                            bootVolume:
                              type: object
                              required:
                                - sizeGiB
                              properties:
                                sizeGiB:
                                  type: integer
                                  minimum: 1
                                  maximum: 100000
                                  description: The volume's size.
                                type:
                                  type: string
                                  minLength: 1
                                  description: "The volume type. Default: the cloud's."
                              description: Boot from a new volume made from the image. It is deleted with the server.
                            configDrive:
                              type: boolean
                              description: Offer the user data on a drive as well as from the metadata service. Default false.
                            floatingIP:
                              type: object
                              properties:
                                network:
                                  type: string
                                  minLength: 1
                                  description: Allocate an address on this external network, and release it with the server.
                                  maxLength: 255
                                address:
                                  type: string
                                  minLength: 1
                                  description: Attach this address, which the project already has. It is never released.
                                  format: ipv4
                              description: A floating IP for the port on the first network. Give `network` or `address`.
                            metadata:
                              type: object
                              additionalProperties:
                                type: string
                                maxLength: 255
                              description: Metadata kept on the server. Other keys are left alone.
                            fallbacks:
                              type: array
                              items:
                                type: object
                                properties:
                                  flavor:
                                    x-kubernetes-int-or-string: true
                                    description: "Another flavor. Default: the first choice."
                                  availabilityZone:
                                    type: string
                                    minLength: 1
                                    description: "Another zone. Default: the first choice."
                              description: Flavors and zones to try, in order, when no hypervisor has room.
                          description: A Nova server.
                        ironic:
                          type: object
                          properties:
                            image:
                              type: object
                              required:
                                - url
                              properties:
                                url:
                                  type: string
                                  pattern: ^(https?|file|oci)://[^\s/@]*/\S+$
                                  description: Where Ironic fetches the image.
                                checksum:
                                  type: string
                                  pattern: ^((sha256:)?[0-9a-fA-F]{64}|(sha512:)?[0-9a-fA-F]{128}|(md5:)?[0-9a-fA-F]{32}|https?://\S+)$
                                  description: The image's checksum. Its length tells the algorithm. An oci or file URL needs none.
                                format:
                                  type: string
                                  enum:
                                    - raw
                                    - qcow2
                                  description: "The image's format. Default: raw if the URL ends in .raw, else detected."
                              description: The whole-disk image to install. Needed only when the host is installed.
                          description: What the pool installs on OpenStack Ironic hosts.
                      description: The members' spec.
                      x-kubernetes-validations:
                        - rule: "[has(self.hetznerCloud), has(self.hetznerRobot), has(self.equinix), has(self.openstack), has(self.ironic)].exists_one(given, given)"
                          message: "give exactly one provider's block: hetznerCloud, hetznerRobot, equinix, openstack, ironic"
                  description: What each member is.
              description: A number of like servers.
              x-kubernetes-validations:
                - rule: "!has(self.template.spec.node) || !has(self.template.spec.node.role) || self.template.spec.node.role != 'ControlPlane' || (has(self.replicas) && self.replicas % 2 == 1)"
                  message: a control plane needs an odd number of replicas, such as 3
                - rule: "!has(self.template.spec.node) || !has(self.template.spec.node.role) || self.template.spec.node.role != 'ControlPlane' || !has(self.maxSurge) || self.maxSurge <= 1"
                  message: members of a control plane change one at a time, so maxSurge is 0 or 1
                - rule: "!has(self.template.spec.node) || !has(self.template.spec.node.role) || self.template.spec.node.role != 'ControlPlane' || !has(self.maxUnavailable) || self.maxUnavailable <= 1"
                  message: members of a control plane change one at a time, so maxUnavailable is 0 or 1
                - rule: "!has(self.maxSurge) || !has(self.maxUnavailable) || self.maxSurge + self.maxUnavailable > 0"
                  message: with maxSurge and maxUnavailable both 0, no update could begin
                - rule: "!has(self.autoscaling) || has(self.template.spec.node)"
                  message: only a pool of Nodes can autoscale; give its template `node`
                - rule: "!has(self.autoscaling) || !has(self.template.spec.node) || !has(self.template.spec.node.role) || self.template.spec.node.role != 'ControlPlane'"
                  message: a pool whose node.role is ControlPlane cannot autoscale
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              description: What the manager has observed.
              x-kubernetes-map-type: atomic
              default:
                observedGeneration: -1
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this status is about.
                  default: -1
                conditions:
                  type: array
                  description: Ready, Reconciling, Stalled and Drifted.
                  maxItems: 32
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      type:
                        type: string
                        maxLength: 64
                replicas:
                  type: integer
                  description: How many members it has.
                readyReplicas:
                  type: integer
                  description: How many of them are Ready.
                updatedReplicas:
                  type: integer
                  description: How many of them match the template.
                nextWindow:
                  type: string
                  description: When the maintenance window opens that an update waits for.
                selector:
                  type: string
                  description: The members' label selector.
                assumedReplicas:
                  type: integer
                  description: How many members it is to have.
                autoscaling:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: What cluster-autoscaler has asked for, and what it is told.
          x-kubernetes-validations:
            - rule: self.spec.template.spec.provider == oldSelf.spec.template.spec.provider || !(oldSelf.status.observedGeneration < 0 || has(oldSelf.status.replicas) && oldSelf.status.replicas > 0) || has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, has(c.type) && c.type == 'Stalled')
              fieldPath: .spec.template.spec.provider
              message: this cannot change; add a new pool
            - rule: "!has(self.spec.autoscaling) || !has(self.spec.replicas) || self.spec.replicas == (has(oldSelf.spec.replicas) ? oldSelf.spec.replicas : 0) || (has(oldSelf.status.assumedReplicas) && self.spec.replicas == oldSelf.status.assumedReplicas)"
              fieldPath: .spec.replicas
              message: cluster-autoscaler sets the size of a pool with `autoscaling`; leave replicas out, and change min or max
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hosts.hostwright.dev
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: hostwright.dev
  scope: Namespaced
  names:
    kind: Host
    plural: hosts
    singular: host
    categories:
      - hostwright
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Provider
          type: string
          jsonPath: .spec.provider
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Address
          type: string
          jsonPath: .status.addresses[0].address
        - name: Server
          type: string
          jsonPath: .status.serverId
          priority: 1
        - name: Pool
          type: string
          jsonPath: .status.pool
          priority: 1
        - name: Power
          type: string
          jsonPath: .status.power
          priority: 1
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: One server.
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
            spec:
              type: object
              required:
                - provider
              properties:
                provider:
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  maxLength: 63
                  description: The HostProvider that holds this host.
                hostname:
                  type: string
                  minLength: 1
                  description: "The name of the server and of its Node. Takes placeholders. Default: the Host's name."
                  maxLength: 253
                userData:
                  type: object
                  properties:
                    inline:
                      type: string
                      description: The text itself.
                    secretRef:
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          maxLength: 253
                          description: The secret's name.
                        key:
                          type: string
                          pattern: ^(value|user-data[-._a-zA-Z0-9]*)$
                          description: The key to read. Default `value`. Other keys are refused, so that no credential can be sent to a host.
                      description: A secret that holds the text.
                    configMapRef:
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          maxLength: 253
                          description: The ConfigMap's name.
                        key:
                          type: string
                          minLength: 1
                          description: The key to read. Default `value`.
                      description: A ConfigMap that holds the text. Its content counts as if it were inline.
                    gzipBase64:
                      type: string
                      minLength: 1
                      description: The text itself, gzipped and in base64.
                  description: First-boot data, such as a cloud-config. Takes placeholders.
                  x-kubernetes-map-type: atomic
                  x-kubernetes-validations:
                    - rule: "[has(self.inline), has(self.secretRef), has(self.configMapRef), has(self.gzipBase64)].exists_one(given, given)"
                      message: give one of inline, gzipBase64, configMapRef and secretRef
                networkData:
                  type: object
                  properties:
                    inline:
                      type: string
                      description: The text itself.
                    secretRef:
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          maxLength: 253
                          description: The secret's name.
                        key:
                          type: string
                          pattern: ^(value|user-data[-._a-zA-Z0-9]*)$
                          description: The key to read. Default `value`. Other keys are refused, so that no credential can be sent to a host.
                      description: A secret that holds the text.
                    configMapRef:
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          maxLength: 253
                          description: The ConfigMap's name.
                        key:
                          type: string
                          minLength: 1
                          description: The key to read. Default `value`.
                      description: A ConfigMap that holds the text. Its content counts as if it were inline.
                  description: Network settings of a physical host. Takes placeholders.
                  x-kubernetes-map-type: atomic
                  x-kubernetes-validations:
                    - rule: "[has(self.inline), has(self.secretRef), has(self.configMapRef)].exists_one(given, given)"
                      message: give one of inline, configMapRef and secretRef
                vars:
                  type: object
                  additionalProperties:
                    type: string
                    pattern: ^[^\x00-\x1f\x7f]*$
                  description: Values for `@@hostwright.vars.NAME@@`.
                addressPools:
                  type: array
                  items:
                    type: string
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    maxLength: 63
                    description: A HostAddressPool.
                  description: Each of these gives the host a static address, as `@@hostwright.address.POOL@@`.
                provisioningTimeout:
                  type: string
                  pattern: ^([0-9]+(ms|s|m|h))+$
                  description: How long the host may take to become Ready before it is Stalled. Default 20m; 1h for physical hosts.
                node:
                  type: object
                  required:
                    - cluster
                  properties:
                    cluster:
                      type: string
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      maxLength: 63
                      description: The HostCluster that this host joins.
                    labels:
                      type: object
                      additionalProperties:
                        type: string
                      description: Labels kept on the Node.
                    annotations:
                      type: object
                      additionalProperties:
                        type: string
                      description: Annotations kept on the Node.
                    taints:
                      type: array
                      items:
                        type: object
                        required:
                          - key
                          - effect
                        properties:
                          key:
                            type: string
                            minLength: 1
                            description: The taint's key.
                          value:
                            type: string
                            description: The taint's value.
                          effect:
                            type: string
                            enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                            description: The taint's effect.
                      description: Taints kept on the Node.
                    join:
                      type: string
                      enum:
                        - kubeadm
                      description: Add a ready-made `kubeadm join` to the user data.
                    role:
                      type: string
                      enum:
                        - Worker
                        - ControlPlane
                      description: ControlPlane makes it a member of a cluster with `kubeadm`. Default Worker.
                    drain:
                      type: object
                      properties:
                        timeout:
                          type: string
                          pattern: ^([0-9]+(ms|s|m|h))+$
                          description: How long evictions may take before the host is Stalled. Default 10m.
                        volumeTimeout:
                          type: string
                          pattern: ^([0-9]+(ms|s|m|h))+$
                          description: How long volumes may take to detach. Default 5m.
                        force:
                          type: boolean
                          description: Go on once a deadline has passed, with pods or volumes left. Default false.
                      description: What happens before the host is destroyed, reinstalled, rebooted or powered off.
                  description: Set when this host is a Kubernetes Node.
                  x-kubernetes-validations:
                    - rule: "!has(self.role) || self.role != 'ControlPlane' || has(self.join)"
                      message: "a member of the control plane needs `join: kubeadm`"
                state:
                  type: string
                  enum:
                    - Provisioned
                    - Absent
                    - Inspected
                    - Available
                  description: What the host should be. Default Provisioned. Inspected and Available are for physical hosts.
                powered:
                  type: boolean
                  description: Whether the host runs. Default true when Provisioned, false when Available.
                paused:
                  type: boolean
                  description: Observe this host and change nothing. Default false.
                previousName:
                  type: string
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  maxLength: 63
                  description: The name that this Host had before. Its server is marked anew and kept.
                deletionPolicy:
                  type: string
                  enum:
                    - Retain
                    - Delete
                  description: What removing this Host does to its server. Default Retain.
                updatePolicy:
                  type: string
                  enum:
                    - Report
                    - Replace
                  description: What to do when a field cannot change in place. Default Report.
                windows:
                  type: array
                  items:
                    type: object
                    required:
                      - schedule
                      - duration
                    properties:
                      schedule:
                        type: string
                        minLength: 1
                        description: "When it opens, as a cron expression: minute, hour, day of month, month and day of week."
                        pattern: ^(@[a-z]+|[^ :]+( +[^ :]+){4})$
                        maxLength: 200
                      duration:
                        type: string
                        pattern: ^([0-9]+(ms|s|m|h))+$
                        description: How long it stays open.
                      timeZone:
                        type: string
                        minLength: 1
                        description: The schedule's IANA time zone, such as Europe/Berlin. Default UTC.
                  minItems: 1
                  description: "Maintenance windows. Outside them, no update that stops or replaces a server begins. Default: always."
                onVanished:
                  type: string
                  enum:
                    - Hold
                    - Recreate
                  description: What to do when a server that once ran is gone. Default Hold.
                adopt:
                  type: object
                  properties:
                    serverId:
                      x-kubernetes-int-or-string: true
                      description: The provider's id of the server. Physical hosts need none.
                  description: Take over a running server as it is.
                overwriteUntil:
                  type: string
                  pattern: ^[0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2}))?$
                  description: Until this time (a date counts to its end, in UTC), an unknown machine may be wiped and installed.
                addresses:
                  type: array
                  items:
                    type: string
                    anyOf:
                      - format: ipv4
                      - format: ipv6
                  description: IP addresses that the provider does not report, such as a VLAN's.
                dnsNames:
                  type: array
                  items:
                    type: string
                    minLength: 1
                  description: Names besides the host name that the kubelet's certificate may carry.
                hetznerCloud:
                  type: object
                  required:
                    - serverType
                    - image
                    - location
                  properties:
                    serverType:
                      type: string
                      minLength: 1
                      description: The server type's name or id, such as cx23.
                    image:
                      x-kubernetes-int-or-string: true
                      description: A system image's name, such as ubuntu-24.04, or a snapshot's id.
                    location:
                      type: string
                      minLength: 1
                      description: The location's name or id, such as fsn1.
                    fallbacks:
                      type: array
                      items:
                        type: object
                        properties:
                          serverType:
                            type: string
                            minLength: 1
                            description: "The server type to try. Default: the first choice's."
                          location:
                            type: string
                            minLength: 1
                            description: "The location to try. Default: the first choice's."
                      description: What to try, in order, when the first choice is out of stock.
                    sshKeys:
                      type: array
                      items:
                        x-kubernetes-int-or-string: true
                        description: The name or id of an SSH key.
                      description: The project's SSH keys that may log in as root.
                    networks:
                      type: array
                      items:
                        x-kubernetes-int-or-string: true
                        description: The name or id of a network.
                      description: Private networks to join.
                    privateIP:
                      type: string
                      minLength: 1
                      description: A fixed IPv4 address in the first of `networks`.
                      format: ipv4
                    firewalls:
                      type: array
                      items:
                        x-kubernetes-int-or-string: true
                        description: The name or id of a firewall.
                      description: Firewalls to apply.
                    volumes:
                      type: array
                      items:
                        x-kubernetes-int-or-string: true
                        description: The name or id of a volume.
                      description: Existing volumes to attach. They are never formatted or deleted.
                    placementGroup:
                      x-kubernetes-int-or-string: true
                      description: The name or id of a placement group.
                    labels:
                      type: object
                      additionalProperties:
                        type: string
                      description: Labels kept on the server. Other people's labels stay.
                    publicIPv4:
                      type: boolean
                      description: Whether the server has a public IPv4 address. Default true.
                    publicIPv6:
                      type: boolean
                      description: Whether the server has a public IPv6 network. Default true.
                    primaryIPv4:
                      x-kubernetes-int-or-string: true
                      description: The name or id of an existing primary IPv4. It outlives the server.
                    primaryIPv6:
                      x-kubernetes-int-or-string: true
                      description: The name or id of an existing primary IPv6. It outlives the server.
                  description: A Hetzner Cloud server.
                hetznerRobot:
                  type: object
                  required:
                    - serverNumber
                    - ip
                  properties:
                    serverNumber:
                      type: integer
                      minimum: 1
                      maximum: 9007199254740991
                      description: The server's number in Robot.
                    ip:
                      type: string
                      minLength: 1
                      description: The server's main IP address. It must belong to that number, which guards against a typo.
                      anyOf:
                        - format: ipv4
                        - format: ipv6
                    image:
                      type: object
                      required:
                        - url
                      properties:
                        url:
                          type: string
                          minLength: 1
                          description: An http(s) URL, or a path in the rescue system such as /root/.oldroot/nfs/images/….
                          pattern: ^(https?://|/)[^\x00-\x20\x7f]+$
                          maxLength: 4096
                        checksum:
                          type: string
                          minLength: 1
                          description: The digest of the file as it is downloaded. It is checked before any disk is written.
                          pattern: ^((sha256:)?[0-9a-fA-F]{64}|(sha512:)?[0-9a-fA-F]{128})$
                        format:
                          type: string
                          enum:
                            - tar
                            - raw
                          description: A root file system for installimage, or a whole disk's image. Default tar.
                        seed:
                          type: string
                          enum:
                            - nocloud
                            - ignition
                          description: "Where a raw image looks for user data: a CIDATA partition (Talos, cloud-init), or config.ign on the OEM partition (Flatcar). Default nocloud."
                      description: The system to install.
                    rootDevices:
                      type: array
                      items:
                        type: object
                        properties:
                          wwn:
                            type: string
                            minLength: 1
                            description: The World Wide Name, as lsblk prints it. Quote one that starts with 0x.
                          serial:
                            type: string
                            minLength: 1
                            description: The serial number.
                          model:
                            type: string
                            minLength: 1
                            description: Part of the model's name, in any case.
                          minSizeGiB:
                            type: integer
                            minimum: 1
                            maximum: 1000000
                            description: The least size.
                          maxSizeGiB:
                            type: integer
                            minimum: 1
                            maximum: 1000000
                            description: The greatest size.
                          rotational:
                            type: boolean
                            description: True for a hard disk, false for an SSD.
                          all:
                            type: boolean
                            description: Take every disk that matches. By default exactly one must.
                      minItems: 1
                      maxItems: 64
                      description: The disks to install on. Leave it out to have the status list the server's disks.
                    raidLevel:
                      type: integer
                      enum:
                        - 0
                        - 1
                        - 5
                        - 6
                        - 10
                      description: Software RAID across the root devices. Default 1 where there are several.
                    partitions:
                      type: array
                      items:
                        type: object
                        required:
                          - size
                        properties:
                          mount:
                            type: string
                            minLength: 1
                            description: The mount point, or `swap`.
                            pattern: ^(swap|/|(/[a-z0-9_][-a-z0-9_.]*)+)$
                          volumeGroup:
                            type: string
                            minLength: 1
                            description: "In place of `mount`: the LVM volume group that fills this partition."
                            pattern: ^[a-z][a-z0-9_]*$
                            maxLength: 64
                          filesystem:
                            type: string
                            enum:
                              - ext4
                              - ext3
                              - xfs
                              - btrfs
                            description: The file system. Default ext4.
                          size:
                            type: string
                            minLength: 1
                            description: Such as 512M, 40G or 2T, or `all` for the rest.
                            pattern: ^([1-9][0-9]{0,7}[MGT]|all)$
                      minItems: 1
                      maxItems: 64
                      description: "Default: 1G for /boot and the rest for /. A UEFI machine gets its EFI partition by itself."
                    logicalVolumes:
                      type: array
                      items:
                        type: object
                        required:
                          - volumeGroup
                          - name
                          - mount
                          - size
                        properties:
                          volumeGroup:
                            type: string
                            minLength: 1
                            description: The volume group that holds it.
                            pattern: ^[a-z][a-z0-9_]*$
                            maxLength: 64
                          name:
                            type: string
                            minLength: 1
                            description: The volume's name.
                            pattern: ^[a-z][a-z0-9_]*$
                            maxLength: 64
                          mount:
                            type: string
                            minLength: 1
                            description: The mount point, or `swap`.
                            pattern: ^(swap|/|(/[a-z0-9_][-a-z0-9_.]*)+)$
                          filesystem:
                            type: string
                            enum:
                              - ext4
                              - ext3
                              - xfs
                              - btrfs
                            description: The file system. Default ext4.
                          size:
                            type: string
                            minLength: 1
                            description: Such as 512M, 40G or 2T, or `all` for the rest.
                            pattern: ^([1-9][0-9]{0,7}[MGT]|all)$
                      maxItems: 256
                      description: LVM volumes.
                    postInstall:
                      type: string
                      minLength: 1
                      description: "A script that runs inside the new system before its first boot. Default shell: bash."
                    readyPort:
                      type: integer
                      minimum: 1
                      maximum: 65535
                      description: The first boot has succeeded once this TCP port answers. For systems that allow no SSH login.
                    checkDiskHealth:
                      type: boolean
                      description: Refuse to install on a disk that SMART reports as failing. Default true.
                    wipe:
                      type: object
                      properties:
                        scope:
                          type: string
                          enum:
                            - system
                            - all
                          description: The root devices, or every disk. Default system.
                        method:
                          type: string
                          enum:
                            - zero
                            - quick
                          description: Overwrite with zeros, or only remove signatures and discard. Default zero.
                      description: What a wipe erases, and how.
                    ssh:
                      type: object
                      properties:
                        port:
                          type: integer
                          minimum: 1
                          maximum: 65535
                          description: The installed system's SSH port. Default 22.
                        rescuePort:
                          type: integer
                          minimum: 1
                          maximum: 65535
                          description: The rescue system's SSH port. Default 22.
                        acceptHostKey:
                          type: string
                          minLength: 1
                          description: Trust this host key although another was pinned.
                          pattern: ^SHA256:[A-Za-z0-9+/]{43}$
                      description: How the server is reached.
                equinix:
                  type: object
                  required:
                    - plan
                    - operatingSystem
                    - metro
                  properties:
                    plan:
                      type: string
                      minLength: 1
                      description: The plan's slug, such as c3.small.x86.
                    operatingSystem:
                      type: string
                      minLength: 1
                      description: The operating system's slug, such as ubuntu_24_04, or custom_ipxe.
                    metro:
                      type: string
                      minLength: 1
                      description: The metro's code, such as da, or `any`.
                    reservation:
                      type: string
                      pattern: ^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|next-available|on-demand)$
                      description: The reserved hardware to use. Default `on-demand`.
                    fallbacks:
                      type: array
                      items:
                        type: object
                        properties:
                          plan:
                            type: string
                            minLength: 1
                            description: "The plan to try. Default: the first choice's."
                          metro:
                            type: string
                            minLength: 1
                            description: "The metro to try. Default: the first choice's."
                          reservation:
                            type: string
                            pattern: ^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|next-available|on-demand)$
                            description: "The reservation to try. Default: the first choice's."
                      description: What to try, in order, when the first choice is out of stock.
                    ipxeScriptUrl:
                      type: string
                      minLength: 1
                      description: The iPXE script that custom_ipxe boots.
                    alwaysPxe:
                      type: boolean
                      description: Boot from iPXE every time, and not only the first.
                    sshKeys:
                      type: array
                      items:
                        type: string
                        minLength: 1
                      description: Labels or ids of the project's SSH keys. With neither this nor `sshUsers`, Equinix installs every key of the project and its organisation; `[]` installs none.
                    sshUsers:
                      type: array
                      items:
                        type: string
                        pattern: ^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$
                      description: Ids of the users whose own SSH keys are installed.
                    publicIPv4:
                      type: boolean
                      description: Whether the device has a public IPv4 address. Default true.
                    publicIPv6:
                      type: boolean
                      description: Whether the device has a public IPv6 address. Default true.
                    billingCycle:
                      type: string
                      enum:
                        - hourly
                        - daily
                        - monthly
                        - yearly
                      description: How the device is billed.
                    description:
                      type: string
                      description: The description kept on the device.
                    tags:
                      type: array
                      items:
                        type: string
                        minLength: 1
                      description: Tags kept on the device. Other people's tags stay.
                    preserveData:
                      type: boolean
                      description: Spare all disks but the system's in a reinstall. Default false.
                  description: An Equinix Metal device.
                openstack:
                  type: object
                  required:
                    - flavor
                    - image
                    - networks
                  properties:
                    flavor:
                      x-kubernetes-int-or-string: true
                      description: The flavor's name or id.
                    image:
                      type: string
                      minLength: 1
                      description: The image's name or id.
                      maxLength: 255
                    networks:
                      type: array
                      items:
                        type: string
                        minLength: 1
                        description: A HostNetwork, or another network's name or id.
                      description: The server gets one port on each of these networks, in order.
                    securityGroups:
                      type: array
                      items:
                        type: string
                        minLength: 1
                        description: A HostFirewall, or another security group's name or id.
                      minItems: 1
                      description: "The security groups of the server's ports. Default: the project's `default` group."
                    keyPair:
                      type: string
                      minLength: 1
                      description: The name of a key pair of the user who logs in.
                    availabilityZone:
                      type: string
                      minLength: 1
                      description: "The availability zone. Default: Nova chooses."
                    serverGroup:
                      type: string
                      minLength: 1
                      description: The name or id of an existing server group, for affinity or anti-affinity.
                    bootVolume:
                      type: object
                      required:
                        - sizeGiB
                      properties:
                        sizeGiB:
                          type: integer
                          minimum: 1
                          maximum: 100000
                          description: The volume's size.
                        type:
                          type: string
                          minLength: 1
                          description: "The volume type. Default: the cloud's."
                      description: Boot from a new volume made from the image. It is deleted with the server.
                    configDrive:
                      type: boolean
                      description: Offer the user data on a drive as well as from the metadata service. Default false.
                    floatingIP:
                      type: object
                      properties:
                        network:
                          type: string
                          minLength: 1
                          description: Allocate an address on this external network, and release it with the server.
                          maxLength: 255
                        address:
                          type: string
                          minLength: 1
                          description: Attach this address, which the project already has. It is never released.
                          format: ipv4
                      description: A floating IP for the port on the first network. Give `network` or `address`.
                    metadata:
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 255
                      description: Metadata kept on the server. Other keys are left alone.
                    fallbacks:
                      type: array
                      items:
                        type: object
                        properties:
                          flavor:
                            x-kubernetes-int-or-string: true
                            description: "Another flavor. Default: the first choice."
                          availabilityZone:
                            type: string
                            minLength: 1
                            description: "Another zone. Default: the first choice."
                      description: Flavors and zones to try, in order, when no hypervisor has room.
                  description: A Nova server.
                ironic:
                  type: object
                  required:
                    - driver
                    - bootMac
                  properties:
                    driver:
                      type: string
                      pattern: ^[a-z0-9][-a-z0-9]*$
                      description: Ironic's hardware type, such as ipmi, redfish, idrac, ilo5 or irmc.
                    bootMac:
                      type: string
                      pattern: ^[0-9a-fA-F]{2}([-:][0-9a-fA-F]{2}){5}$
                      description: The MAC address that the machine boots from. It says which machine this is.
                    image:
                      type: object
                      required:
                        - url
                      properties:
                        url:
                          type: string
                          pattern: ^(https?|file|oci)://[^\s/@]*/\S+$
                          description: Where Ironic fetches the image.
                        checksum:
                          type: string
                          pattern: ^((sha256:)?[0-9a-fA-F]{64}|(sha512:)?[0-9a-fA-F]{128}|(md5:)?[0-9a-fA-F]{32}|https?://\S+)$
                          description: The image's checksum. Its length tells the algorithm. An oci or file URL needs none.
                        format:
                          type: string
                          enum:
                            - raw
                            - qcow2
                          description: "The image's format. Default: raw if the URL ends in .raw, else detected."
                      description: The whole-disk image to install. Needed only when the host is installed.
                    bmcSecretRef:
                      type: object
                      required:
                        - name
                      properties:
                        name:
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          maxLength: 253
                          description: The secret's name, in the same namespace.
                        addressOf:
                          type: string
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          maxLength: 63
                          description: "For a secret that a rack shares: read the key `address.THIS`, and not `address`."
                      description: The secret with the BMC's address, username and password.
                    driverInfo:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      description: Driver settings that do not say where the BMC is or how to log in to it.
                    rootDevice:
                      type: object
                      properties:
                        wwn:
                          type: string
                          minLength: 1
                          description: The disk's World Wide Name, in quotes.
                        serial:
                          type: string
                          minLength: 1
                          description: The disk's serial number, in quotes.
                        name:
                          type: string
                          minLength: 1
                          description: The kernel's name, such as /dev/sda. Not enough alone where there are several disks.
                        model:
                          type: string
                          minLength: 1
                          description: Text that the disk's model contains.
                        minSizeGiB:
                          type: integer
                          minimum: 1
                          maximum: 1000000
                          description: The least size.
                        maxSizeGiB:
                          type: integer
                          minimum: 1
                          maximum: 1000000
                          description: The greatest size.
                        rotational:
                          type: boolean
                          description: True for a spinning disk, false for a solid-state one.
                      description: The disk to install on. Without wwn or serial, the machine is inspected and the one match is pinned.
                    ports:
                      type: array
                      items:
                        type: object
                        required:
                          - mac
                        properties:
                          mac:
                            type: string
                            pattern: ^[0-9a-fA-F]{2}([-:][0-9a-fA-F]{2}){5}$
                            description: The port's MAC address.
                          pxe:
                            type: boolean
                            description: Whether the machine may boot from the network on it. Default false.
                          physicalNetwork:
                            type: string
                            minLength: 1
                            description: The physical network that it is plugged into.
                            maxLength: 64
                      maxItems: 64
                      description: Network ports besides that of bootMac.
                    interfaces:
                      type: object
                      properties:
                        bios:
                          type: string
                          pattern: ^[a-z0-9][-a-z0-9]*$
                          description: The BIOS interface.
                        boot:
                          type: string
                          pattern: ^[a-z0-9][-a-z0-9]*$
                          description: The boot interface, such as ipxe or redfish-virtual-media.
                        deploy:
                          type: string
                          pattern: ^[a-z0-9][-a-z0-9]*$
                          description: The deploy interface, such as direct.
                        firmware:
                          type: string
                          pattern: ^[a-z0-9][-a-z0-9]*$
                          description: The firmware interface.
                        inspect:
                          type: string
                          pattern: ^[a-z0-9][-a-z0-9]*$
                          description: The inspect interface, such as agent.
                        management:
                          type: string
                          pattern: ^[a-z0-9][-a-z0-9]*$
                          description: The management interface.
                        network:
                          type: string
                          pattern: ^[a-z0-9][-a-z0-9]*$
                          description: The network interface, such as noop or flat.
                        power:
                          type: string
                          pattern: ^[a-z0-9][-a-z0-9]*$
                          description: The power interface.
                        raid:
                          type: string
                          pattern: ^[a-z0-9][-a-z0-9]*$
                          description: The RAID interface. Software RAID takes agent by itself.
                        vendor:
                          type: string
                          pattern: ^[a-z0-9][-a-z0-9]*$
                          description: The vendor interface.
                      description: Implementations to use in place of the driver's defaults. A running host gets them at its next install.
                    bootMode:
                      type: string
                      enum:
                        - UEFI
                        - BIOS
                      description: "How the machine boots. Default: Ironic's own default."
                    inspect:
                      type: boolean
                      description: Read the hardware before the first install. Default false.
                    raid:
                      type: object
                      required:
                        - volumes
                      properties:
                        volumes:
                          type: array
                          items:
                            type: object
                            required:
                              - level
                            properties:
                              level:
                                x-kubernetes-int-or-string: true
                                description: "The RAID level: 0, 1, 2, 5, 6, 1+0, 5+0, 6+0 or JBOD."
                              sizeGiB:
                                type: integer
                                minimum: 1
                                maximum: 1000000
                                description: "The volume's size. Default: all the space there is."
                              name:
                                type: string
                                minLength: 1
                                description: The volume's name.
                              root:
                                type: boolean
                                description: Install on this volume. Default false.
                              controller:
                                type: string
                                minLength: 1
                                description: The controller's name, or `software` for Linux software RAID.
                              diskType:
                                type: string
                                enum:
                                  - hdd
                                  - ssd
                                description: The kind of disks to use.
                              diskCount:
                                type: integer
                                minimum: 1
                                maximum: 1000
                                description: "How many disks to use. Default: the fewest that the level needs."
                              disks:
                                type: array
                                items:
                                  type: string
                                  minLength: 1
                                  description: A disk, as the controller names it.
                                description: The disks to use.
                          description: The volumes to make. An empty list only removes the old.
                      description: RAID volumes, made before an install in place of all that exist.
                    bios:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      description: BIOS settings by the vendor's names, applied by a restart that keeps the disks.
                    firmware:
                      type: array
                      items:
                        type: object
                        required:
                          - component
                          - version
                          - url
                        properties:
                          component:
                            type: string
                            pattern: ^(bios|bmc|nic:\S+)$
                            description: What to update.
                          version:
                            type: string
                            minLength: 1
                            description: The version in the image, in quotes, exactly as the Host's status will list it.
                            maxLength: 255
                          url:
                            type: string
                            pattern: ^(https?|file|swift)://[^\s/@]*/\S+$
                            description: Where Ironic or the BMC fetches the image.
                          waitSeconds:
                            type: integer
                            minimum: 1
                            maximum: 3600
                            description: How long Ironic waits after the update, as for a BMC to restart.
                      maxItems: 32
                      description: Firmware that is flashed, in this order, where the version differs.
                    wipe:
                      type: object
                      required:
                        - keep
                      properties:
                        keep:
                          type: array
                          items:
                            type: object
                            properties:
                              wwn:
                                type: string
                                minLength: 1
                                description: The disk's World Wide Name, in quotes.
                              serial:
                                type: string
                                minLength: 1
                                description: The disk's serial number, in quotes.
                          description: Disks that a wipe leaves as they are.
                        keepArrays:
                          type: boolean
                          description: Every software RAID array lies on kept disks alone, and is spared. Default false.
                        inspect:
                          type: boolean
                          description: Inspect the machine before each wipe, and trust no earlier list of its disks. Default false.
                      description: "The scope of a wipe. Default: every disk, whatever rootDevice says."
                  description: A physical machine that OpenStack Ironic manages.
              description: One server.
              x-kubernetes-validations:
                - rule: "[has(self.hetznerCloud), has(self.hetznerRobot), has(self.equinix), has(self.openstack), has(self.ironic)].exists_one(given, given)"
                  message: "give exactly one provider's block: hetznerCloud, hetznerRobot, equinix, openstack, ironic"
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              description: What the manager has observed.
              x-kubernetes-map-type: atomic
              default:
                observedGeneration: -1
              properties:
                observedGeneration:
                  type: integer
                  description: The generation that this status is about.
                  default: -1
                conditions:
                  type: array
                  description: Ready, Reconciling, Stalled and Drifted.
                  maxItems: 32
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      type:
                        type: string
                        maxLength: 64
                phase:
                  type: string
                  description: Where the host is in its life. The conditions say what is wrong, if anything.
                serverId:
                  type: string
                  description: The provider's id of the server.
                providerID:
                  type: string
                  description: The providerID of its Node.
                hostname:
                  type: string
                  description: The name of the server and of its Node.
                addresses:
                  type: array
                  description: The server's addresses.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                location:
                  type: string
                  description: Where the server is.
                power:
                  type: string
                  description: on, off or unknown.
                pool:
                  type: string
                  description: The pool that this host is a member of.
                hardware:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: What inspection found.
                firmware:
                  type: array
                  description: The version of each firmware component.
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                nextWindow:
                  type: string
                  description: When the maintenance window opens that an update waits for.
                hold:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: What waits for a person. Its id goes in the annotation request.hostwright.dev/approve.
                record:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: The manager's own notes.
          x-kubernetes-validations:
            - rule: self.spec.provider == oldSelf.spec.provider || !(oldSelf.status.observedGeneration < 0 || has(oldSelf.status.serverId)) || has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, has(c.type) && c.type == 'Stalled')
              fieldPath: .spec.provider
              message: this cannot change; add a new Host at the other provider
            - rule: "!(has(oldSelf.status.serverId) && has(self.spec.hetznerRobot) && has(self.spec.hetznerRobot.serverNumber) && has(oldSelf.spec.hetznerRobot) && has(oldSelf.spec.hetznerRobot.serverNumber)) || self.spec.hetznerRobot.serverNumber == oldSelf.spec.hetznerRobot.serverNumber || has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, has(c.type) && c.type == 'Stalled')"
              fieldPath: .spec['hetznerRobot']['serverNumber']
              message: this says which machine the Host is, and cannot change; add a new Host
            - rule: "!(has(oldSelf.status.serverId) && has(self.spec.hetznerRobot) && has(self.spec.hetznerRobot.ip) && has(oldSelf.spec.hetznerRobot) && has(oldSelf.spec.hetznerRobot.ip)) || self.spec.hetznerRobot.ip.lowerAscii().replace('-', ':') == oldSelf.spec.hetznerRobot.ip.lowerAscii().replace('-', ':') || has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, has(c.type) && c.type == 'Stalled')"
              fieldPath: .spec['hetznerRobot']['ip']
              message: this says which machine the Host is, and cannot change; add a new Host
            - rule: "!(has(oldSelf.status.serverId) && has(self.spec.ironic) && has(self.spec.ironic.bootMac) && has(oldSelf.spec.ironic) && has(oldSelf.spec.ironic.bootMac)) || self.spec.ironic.bootMac.lowerAscii().replace('-', ':') == oldSelf.spec.ironic.bootMac.lowerAscii().replace('-', ':') || has(oldSelf.status.conditions) && oldSelf.status.conditions.exists(c, has(c.type) && c.type == 'Stalled')"
              fieldPath: .spec['ironic']['bootMac']
              message: this says which machine the Host is, and cannot change; add a new Host
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hosthistories.hostwright.dev
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  group: hostwright.dev
  scope: Namespaced
  names:
    kind: HostHistory
    plural: hosthistories
    singular: hosthistory
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: A page of the manager's history. Read it with `hostwright history`.
          required:
            - spec
          properties:
            spec:
              type: object
              required:
                - data
              properties:
                data:
                  type: string
                  description: JSON, as gzip in base64.
