import { header, indented } from "./site.ts";

export const podSubnet = "10.244.0.0/16";

const flannel = `apiVersion: v1
kind: ServiceAccount
metadata: { name: flannel, namespace: kube-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: flannel }
rules:
  - { apiGroups: [""], resources: [nodes], verbs: [get, list, watch] }
  - { apiGroups: [""], resources: [nodes/status], verbs: [patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: flannel }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: flannel }
subjects: [{ kind: ServiceAccount, name: flannel, namespace: kube-system }]
---
apiVersion: v1
kind: ConfigMap
metadata: { name: flannel, namespace: kube-system }
data:
  net-conf.json: '{"Network": "${podSubnet}", "Backend": {"Type": "vxlan"}}'
  flannel.conflist: |
    {"name": "pods", "cniVersion": "0.3.1", "plugins": [
      {"type": "flannel", "delegate": {"isDefaultGateway": true, "hairpinMode": true}},
      {"type": "portmap", "capabilities": {"portMappings": true}}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: flannel, namespace: kube-system }
spec:
  selector: { matchLabels: { app: flannel } }
  template:
    metadata: { labels: { app: flannel } }
    spec:
      serviceAccountName: flannel
      priorityClassName: system-node-critical
      hostNetwork: true
      tolerations: [{ operator: Exists }]
      volumes:
        - { name: settings, configMap: { name: flannel } }
        - { name: plugins, hostPath: { path: /opt/cni/bin } }
        - { name: networks, hostPath: { path: /etc/cni/net.d } }
        - { name: run, hostPath: { path: /run/flannel } }
        - { name: lock, hostPath: { path: /run/xtables.lock, type: FileOrCreate } }
      initContainers:
        - name: plugin
          image: ghcr.io/flannel-io/flannel-cni-plugin:v1.8.0-flannel1
          command: [cp, -f, /flannel, /plugins/]
          volumeMounts: [{ name: plugins, mountPath: /plugins }]
        - name: network
          image: &image ghcr.io/flannel-io/flannel:v0.27.4
          command: [cp, -f, /settings/flannel.conflist, /networks/10-flannel.conflist]
          volumeMounts: [{ name: settings, mountPath: /settings }, { name: networks, mountPath: /networks }]
      containers:
        - name: flannel
          image: *image
          command: [/opt/bin/flanneld, --kube-subnet-mgr, --ip-masq, --iface=$(NODE_IP)]
          env:
            - { name: NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
            - { name: NODE_IP, valueFrom: { fieldRef: { fieldPath: status.hostIP } } }
          resources: { requests: { cpu: 100m, memory: 50Mi } }
          securityContext: { capabilities: { add: [NET_ADMIN, NET_RAW] } }
          volumeMounts:
            - { name: settings, mountPath: /etc/kube-flannel }
            - { name: run, mountPath: /run/flannel }
            - { name: lock, mountPath: /run/xtables.lock }`;

export const podNetworkFile = `# No Node is Ready without a pod network. This is Flannel, which enforces no NetworkPolicy. To use another, put its
# manifests here before the first sync.
${header("ConfigMap", "pod-network")}
data:
  flannel.yaml: |
${indented(flannel, 4)}
`;
