# For cert-manager: an authority that signs these two certificates and no others.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: { name: autoscaler-root, namespace: fleet }
spec: { selfSigned: {} }
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: { name: autoscaler-authority, namespace: fleet }
spec:
  isCA: true
  commonName: Hostwright autoscaler authority
  duration: 87600h
  secretName: autoscaler-authority
  issuerRef: { name: autoscaler-root }
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: { name: autoscaler, namespace: fleet }
spec: { ca: { secretName: autoscaler-authority } }
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: { name: autoscaler, namespace: fleet }
spec:
  dnsNames: [hostwright-autoscaler.hostwright.svc]
  usages: [digital signature, key encipherment, server auth]
  secretName: autoscaler
  issuerRef: { name: autoscaler }
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: { name: autoscaler-client, namespace: fleet }
spec:
  commonName: main # the HostCluster that this autoscaler watches
  # cluster-autoscaler reads its certificate only when it starts.
  duration: 43800h
  usages: [digital signature, client auth]
  secretName: autoscaler-client
  issuerRef: { name: autoscaler }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: autoscaler-client, namespace: fleet }
data:
  cloud-config: |
    address: hostwright-autoscaler.hostwright.svc:9467
    cert: /etc/hostwright/tls.crt
    key: /etc/hostwright/tls.key
    cacert: /etc/hostwright/ca.crt
