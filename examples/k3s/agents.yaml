apiVersion: hostwright.dev/v1alpha1
kind: HostPool
metadata: { name: agents }
spec:
  replicas: 3
  template:
    spec:
      provider: cloud
      node:
        cluster: main
        labels: { node-role.kubernetes.io/worker: "" }
      vars: { k3s: v1.34 }
      userData:
        # k3s takes a bootstrap token. The digest before it makes the agent verify the server's authority.
        inline: |
          #!/bin/sh
          set -eu
          cd "$(mktemp -d)"
          printf %s @@hostwright.join.caCert|shell@@ >bundle
          awk '/BEGIN CERTIFICATE/ { n++ } { print >("ca-" n) }' bundle
          # k3s hashes a lone certificate's file. Of a bundle, it hashes the root that the first one leads to.
          hashed=bundle
          for ca in ca-*; do
            if [ "$ca" != ca-1 ] && openssl verify -trusted "$ca" -untrusted bundle ca-1 >/dev/null 2>&1; then
              openssl x509 -in "$ca" -outform DER -out root
              hashed=root
              break
            fi
          done
          digest=$(sha256sum <"$hashed" | cut -d' ' -f1)
          export K3S_TOKEN="K10$digest::"@@hostwright.join.token|shell@@
          export K3S_URL=@@hostwright.join.server|shell@@
          export K3S_NODE_NAME=@@hostwright.hostname|shell@@
          export INSTALL_K3S_CHANNEL=@@hostwright.vars.k3s|shell@@
          curl -fsSL https://get.k3s.io -o /root/install-k3s.sh
          sh /root/install-k3s.sh agent
      hetznerCloud: { serverType: cx23, image: debian-13, location: nbg1 }
