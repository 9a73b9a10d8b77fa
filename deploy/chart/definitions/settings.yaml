# Made by `pnpm generate`. Do not edit.
keep:
  helm.sh/resource-policy: keep
  kustomize.toolkit.fluxcd.io/prune: disabled
  argocd.argoproj.io/sync-options: Prune=false,Delete=false
rules:
  fleet:
    - apiGroups:
        - hostwright.dev
      resources:
        - hostproviders
        - hostclusters
        - hostaddresspools
        - hostnetworks
        - hostfirewalls
        - hostplacementgroups
        - hostloadbalancers
        - hostpools
        - hosts
      verbs:
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - hostwright.dev
      resources:
        - hostproviders/status
        - hostclusters/status
        - hostaddresspools/status
        - hostnetworks/status
        - hostfirewalls/status
        - hostplacementgroups/status
        - hostloadbalancers/status
        - hostpools/status
        - hosts/status
      verbs:
        - patch
    - apiGroups:
        - hostwright.dev
      resources:
        - hosthistories
      verbs:
        - get
        - list
        - create
        - patch
        - deletecollection
    - apiGroups:
        - ""
      resources:
        - events
      verbs:
        - create
    - apiGroups:
        - ""
      resources:
        - secrets
        - configmaps
      verbs:
        - list
        - watch
    - apiGroups:
        - ""
      resources:
        - configmaps
      resourceNames:
        - hostwright-source
      verbs:
        - get
        - create
        - patch
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - get
        - list
        - watch
        - create
        - update
        - delete
    - apiGroups:
        - ""
      resources:
        - namespaces
      verbs:
        - get
  crds:
    - apiGroups:
        - apiextensions.k8s.io
      resources:
        - customresourcedefinitions
      resourceNames:
        - hostproviders.hostwright.dev
        - hostclusters.hostwright.dev
        - hostaddresspools.hostwright.dev
        - hostnetworks.hostwright.dev
        - hostfirewalls.hostwright.dev
        - hostplacementgroups.hostwright.dev
        - hostloadbalancers.hostwright.dev
        - hostpools.hostwright.dev
        - hosts.hostwright.dev
      verbs:
        - get
  finalizers:
    - apiGroups:
        - hostwright.dev
      resources:
        - hostproviders
        - hostclusters
        - hostaddresspools
        - hostnetworks
        - hostfirewalls
        - hostplacementgroups
        - hostloadbalancers
        - hostpools
        - hosts
      verbs:
        - list
        - watch
        - patch
  nodes:
    - apiGroups:
        - ""
      resources:
        - nodes
      verbs:
        - get
        - list
        - watch
        - patch
        - delete
    - apiGroups:
        - ""
      resources:
        - pods
      verbs:
        - list
    - apiGroups:
        - ""
      resources:
        - pods/eviction
      verbs:
        - create
    - apiGroups:
        - ""
      resources:
        - persistentvolumeclaims
        - persistentvolumes
      verbs:
        - get
    - apiGroups:
        - storage.k8s.io
      resources:
        - volumeattachments
      verbs:
        - list
    - apiGroups:
        - certificates.k8s.io
      resources:
        - certificatesigningrequests
      verbs:
        - list
        - watch
    - apiGroups:
        - certificates.k8s.io
      resources:
        - certificatesigningrequests/approval
      verbs:
        - update
    - apiGroups:
        - certificates.k8s.io
      resources:
        - signers
      resourceNames:
        - kubernetes.io/kubelet-serving
        - kubernetes.io/kube-apiserver-client-kubelet
      verbs:
        - approve
  bootstrapTokens:
    kube-system:
      - apiGroups:
          - ""
        resources:
          - secrets
        verbs:
          - get
          - create
          - patch
          - delete
    kube-public:
      - apiGroups:
          - ""
        resources:
          - configmaps
        resourceNames:
          - cluster-info
        verbs:
          - get
