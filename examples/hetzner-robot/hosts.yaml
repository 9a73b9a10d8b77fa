# To find a server's WWNs, give it `state: Inspected`: its status then lists the disks.
apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: db-1 }
spec:
  provider: robot
  userData:
    inline: |
      #cloud-config
      packages: [postgresql]
  hetznerRobot:
    serverNumber: 100001
    ip: 203.0.113.11
    image: { url: /root/.oldroot/nfs/images/Ubuntu-2404-noble-amd64-base.tar.zst }
    rootDevices: [{ wwn: eui.000000000186a100 }, { wwn: eui.000000000186a101 }]
---
apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: db-2 }
spec:
  provider: robot
  userData:
    inline: |
      #cloud-config
      packages: [postgresql]
  hetznerRobot:
    serverNumber: 100002
    ip: 203.0.113.12
    image: { url: /root/.oldroot/nfs/images/Ubuntu-2404-noble-amd64-base.tar.zst }
    rootDevices: [{ wwn: eui.000000000186a200 }, { wwn: eui.000000000186a201 }]
