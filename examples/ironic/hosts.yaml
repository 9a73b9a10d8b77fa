# Eight machines on Ironic's fake-hardware driver, which needs no BMC. For real ones, say `driver: redfish` and add
# `bmcSecretRef`. The anchors give all eight one image and one cloud-config.
apiVersion: v1
kind: List
items:
  - apiVersion: hostwright.dev/v1alpha1
    kind: Host
    metadata: { name: metal-1, labels: { rack: a } }
    spec:
      provider: rack
      userData: &userData
        inline: |
          #cloud-config
          packages: [chrony]
      ironic:
        driver: fake-hardware
        bootMac: "52:54:00:00:00:01"
        image: &image
          url: https://images.example.com/ubuntu-24.04.qcow2
          checksum: 13550350a8681c84c861aac2e5b440161c2b33a3e4f302ac680ca5b686de48de
  - apiVersion: hostwright.dev/v1alpha1
    kind: Host
    metadata: { name: metal-2, labels: { rack: a } }
    spec:
      provider: rack
      userData: *userData
      ironic: { driver: fake-hardware, bootMac: "52:54:00:00:00:02", image: *image }
  - apiVersion: hostwright.dev/v1alpha1
    kind: Host
    metadata: { name: metal-3, labels: { rack: a } }
    spec:
      provider: rack
      userData: *userData
      ironic: { driver: fake-hardware, bootMac: "52:54:00:00:00:03", image: *image }
  - apiVersion: hostwright.dev/v1alpha1
    kind: Host
    metadata: { name: metal-4, labels: { rack: a } }
    spec:
      provider: rack
      userData: *userData
      ironic: { driver: fake-hardware, bootMac: "52:54:00:00:00:04", image: *image }
  - apiVersion: hostwright.dev/v1alpha1
    kind: Host
    metadata: { name: metal-5, labels: { rack: b } }
    spec:
      provider: rack
      userData: *userData
      ironic: { driver: fake-hardware, bootMac: "52:54:00:00:00:05", image: *image }
  - apiVersion: hostwright.dev/v1alpha1
    kind: Host
    metadata: { name: metal-6, labels: { rack: b } }
    spec:
      provider: rack
      userData: *userData
      ironic: { driver: fake-hardware, bootMac: "52:54:00:00:00:06", image: *image }
  - apiVersion: hostwright.dev/v1alpha1
    kind: Host
    metadata: { name: metal-7, labels: { rack: b } }
    spec:
      provider: rack
      userData: *userData
      ironic: { driver: fake-hardware, bootMac: "52:54:00:00:00:07", image: *image }
  - apiVersion: hostwright.dev/v1alpha1
    kind: Host
    metadata: { name: metal-8, labels: { rack: b } }
    spec:
      provider: rack
      userData: *userData
      ironic: { driver: fake-hardware, bootMac: "52:54:00:00:00:08", image: *image }
