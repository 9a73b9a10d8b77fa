# Flavors, images and networks have the names that your cloud gives them.
apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: gateway }
spec:
  provider: nova
  openstack:
    flavor: small
    image: ubuntu-24.04
    networks: [private]
    securityGroups: [default]
    floatingIP: { network: public }
---
apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: app }
spec:
  replicas: 3
  template:
    spec:
      provider: nova
      userData:
        inline: |
          #cloud-config
          packages: [podman]
      openstack:
        flavor: small
        image: ubuntu-24.04
        networks: [private]
