# The secret "bmc" has `username`, `password`, and each BMC's address as `address.metal-1` and so on.
# A fourth machine for the control plane lets an upgrade add a member before it removes one.
apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: metal-1, labels: { pool: control-plane } }
spec:
  provider: rack
  state: Available
  ironic:
    driver: redfish
    bootMac: "52:54:00:00:00:01"
    bmcSecretRef: { name: bmc, addressOf: metal-1 }
---
apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: metal-2, labels: { pool: control-plane } }
spec:
  provider: rack
  state: Available
  ironic:
    driver: redfish
    bootMac: "52:54:00:00:00:02"
    bmcSecretRef: { name: bmc, addressOf: metal-2 }
---
apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: metal-3, labels: { pool: control-plane } }
spec:
  provider: rack
  state: Available
  ironic:
    driver: redfish
    bootMac: "52:54:00:00:00:03"
    bmcSecretRef: { name: bmc, addressOf: metal-3 }
---
apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: metal-4, labels: { pool: workers } }
spec:
  provider: rack
  state: Available
  ironic:
    driver: redfish
    bootMac: "52:54:00:00:00:04"
    bmcSecretRef: { name: bmc, addressOf: metal-4 }
---
apiVersion: hostwright.dev/v1alpha1
kind: Host
metadata: { name: metal-5, labels: { pool: workers } }
spec:
  provider: rack
  state: Available
  ironic:
    driver: redfish
    bootMac: "52:54:00:00:00:05"
    bmcSecretRef: { name: bmc, addressOf: metal-5 }
