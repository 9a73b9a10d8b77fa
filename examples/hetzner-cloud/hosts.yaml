# A named host. Removing this entry leaves its server running.
apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: bastion }
spec:
  provider: cloud
  userData:
    inline: |
      #cloud-config
      packages: [fail2ban]
  hetznerCloud:
    serverType: cx23
    image: debian-13
    location: fsn1
    labels: { role: bastion }
---
# A pool. A change to the template replaces its members one by one.
apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: web }
spec:
  replicas: 3
  spread: { locations: [fsn1, nbg1, hel1] }
  template:
    spec:
      provider: cloud
      userData:
        inline: |
          #cloud-config
          packages: [nginx]
      hetznerCloud:
        serverType: cx23
        image: ubuntu-24.04
        location: fsn1
        fallbacks: [{ serverType: cpx22 }] # when there is no stock
