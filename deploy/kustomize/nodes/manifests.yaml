# Made by `pnpm generate`. Do not edit.
---
# Source: hostwright/templates/rbac-nodes.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "hostwright-system:hostwright:nodes"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
rules:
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
    resourceNames:
      - kubernetes.io/kubelet-serving
      - kubernetes.io/kube-apiserver-client-kubelet
    resources:
      - signers
    verbs:
      - approve
---
# Source: hostwright/templates/rbac-nodes.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "hostwright-system:hostwright:nodes"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "hostwright-system:hostwright:nodes"
subjects:
  - kind: ServiceAccount
    name: "hostwright"
    namespace: "hostwright-system"
