# Made by `pnpm generate`. Do not edit.
---
# Source: hostwright/templates/rbac-bootstrap-tokens.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "hostwright-system:hostwright:bootstrap-tokens"
  namespace: "kube-public"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
rules:
  - apiGroups:
      - ""
    resourceNames:
      - cluster-info
    resources:
      - configmaps
    verbs:
      - get
---
# Source: hostwright/templates/rbac-bootstrap-tokens.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "hostwright-system:hostwright:bootstrap-tokens"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
rules:
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - get
      - create
      - patch
      - delete
---
# Source: hostwright/templates/rbac-bootstrap-tokens.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "hostwright-system:hostwright:bootstrap-tokens"
  namespace: "kube-public"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "hostwright-system:hostwright:bootstrap-tokens"
subjects:
  - kind: ServiceAccount
    name: "hostwright"
    namespace: "hostwright-system"
---
# Source: hostwright/templates/rbac-bootstrap-tokens.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "hostwright-system:hostwright:bootstrap-tokens"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "hostwright-system:hostwright:bootstrap-tokens"
subjects:
  - kind: ServiceAccount
    name: "hostwright"
    namespace: "hostwright-system"
