# The secret "bmc" has one username and password, and the keys address.a01, address.a02 and so on.
- { op: add, path: /spec/provider, value: rack }
- { op: add, path: /spec/state, value: Available }
- { op: add, path: /spec/ironic, value: { driver: redfish, bmcSecretRef: { name: bmc } } }
- { op: add, path: /spec/addresses, value: [] }
- { op: copy, from: /metadata/name, path: /spec/ironic/bmcSecretRef/addressOf }
- { op: copy, from: /spec/vars/mac1, path: /spec/ironic/bootMac }
- { op: copy, from: /spec/vars/ip, path: /spec/addresses/0 }
