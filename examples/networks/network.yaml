# With `deletionPolicy: Delete` on everything, removing these files empties the project again.
apiVersion: hostwright.dev/v1alpha1
kind: HostNetwork
metadata: { name: private }
spec:
  provider: cloud
  deletionPolicy: Delete
  cidr: 10.0.0.0/16
  hetznerCloud: { zone: eu-central }
---
# Hetzner's firewalls filter only public traffic, so the balancer needs no rule.
apiVersion: hostwright.dev/v1alpha1
kind: HostFirewall
metadata: { name: web }
spec:
  provider: cloud
  deletionPolicy: Delete
  rules:
    - { direction: in, protocol: tcp, port: 22, cidrs: [192.0.2.0/24], description: SSH from the office }
    - { direction: in, protocol: icmp, cidrs: [0.0.0.0/0, "::/0"] }
---
apiVersion: hostwright.dev/v1alpha1
kind: HostLoadBalancer
metadata: { name: front }
spec:
  provider: cloud
  deletionPolicy: Delete
  ports: [{ port: 80, healthCheck: { path: / } }]
  targets: { pools: [web] }
  hetznerCloud: { location: fsn1, network: private }
