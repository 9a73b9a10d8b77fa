apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: web }
spec:
  replicas: 3
  deletionPolicy: Delete
  spread: { hosts: true } # no two on one physical machine
  template:
    spec:
      provider: cloud
      userData:
        inline: |
          #cloud-config
          packages: [nginx]
      hetznerCloud:
        serverType: cx23
        image: debian-13
        location: fsn1
        networks: [private]
        firewalls: [web]
