apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: storage-1 }
spec:
  provider: metal
  equinix:
    plan: m3.large.x86
    operatingSystem: debian_12
    metro: am
    tags: [storage]
---
apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: build }
spec:
  replicas: 2
  deletionPolicy: Delete # removing this pool destroys its devices
  template:
    spec:
      provider: metal
      userData:
        inline: |
          #cloud-config
          packages: [build-essential]
      equinix:
        plan: c3.small.x86
        operatingSystem: ubuntu_24_04
        metro: am
        fallbacks: [{ metro: fr }] # when there is no stock
