# Made by `pnpm generate`. Do not edit.
---
# Source: hostwright/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "hostwright"
  namespace: "hostwright-system"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
---
# Source: hostwright/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "hostwright-system:hostwright:crds"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
rules:
  - apiGroups:
      - apiextensions.k8s.io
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
    resources:
      - customresourcedefinitions
    verbs:
      - get
---
# Source: hostwright/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "hostwright-system:hostwright:finalizers"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
rules:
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
  - apiGroups:
      - ""
    resourceNames:
      - fleet
    resources:
      - namespaces
    verbs:
      - get
---
# Source: hostwright/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "hostwright-system:hostwright:crds"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "hostwright-system:hostwright:crds"
subjects:
  - kind: ServiceAccount
    name: "hostwright"
    namespace: "hostwright-system"
---
# Source: hostwright/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "hostwright-system:hostwright:finalizers"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "hostwright-system:hostwright:finalizers"
subjects:
  - kind: ServiceAccount
    name: "hostwright"
    namespace: "hostwright-system"
---
# Source: hostwright/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "hostwright-system:hostwright:fleet"
  namespace: "fleet"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
rules:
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
    resourceNames:
      - hostwright-source
    resources:
      - configmaps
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
---
# Source: hostwright/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: "hostwright-system:hostwright:fleet"
  namespace: "fleet"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "hostwright-system:hostwright:fleet"
subjects:
  - kind: ServiceAccount
    name: "hostwright"
    namespace: "hostwright-system"
---
# Source: hostwright/templates/deployment.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "hostwright"
  namespace: "hostwright-system"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: hostwright
      app.kubernetes.io/instance: "hostwright"
---
# Source: hostwright/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "hostwright"
  namespace: "hostwright-system"
  labels:
    app.kubernetes.io/name: hostwright
    app.kubernetes.io/instance: "hostwright"
    app.kubernetes.io/version: "0.0.0"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: hostwright
      app.kubernetes.io/instance: "hostwright"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hostwright
        app.kubernetes.io/instance: "hostwright"
        app.kubernetes.io/version: "0.0.0"
    spec:
      serviceAccountName: "hostwright"
      enableServiceLinks: false
      # On SIGTERM the manager finishes the requests under way, each of which may take 30 s.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: manager
          image: "hostwright:0.0.0"
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --kubernetes
            - "--namespace=fleet"
            - "--metrics-address=0.0.0.0:9464"
            - --log-level=info
          ports:
            - { name: metrics, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 5
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 50m
              memory: 192Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: git-cache, mountPath: /var/lib/hostwright }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: git-cache, emptyDir: {} }
        # In memory, since a Git key lies here while it is in use.
        - { name: tmp, emptyDir: { medium: Memory } }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: hostwright
              app.kubernetes.io/instance: "hostwright"
