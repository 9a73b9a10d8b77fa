# For talosctl. Hostwright fills in the placeholder for each host, in a secret as it does inline.
#
#   talosctl machineconfig patch worker.yaml --patch @worker-patch.yaml --output secrets/talos-worker/value
#
# The worker joins with the token that is already in worker.yaml.
machine:
  nodeAnnotations:
    example.com/host: "@@hostwright.name@@"
  kubelet:
    extraConfig:
      serverTLSBootstrap: true # Hostwright checks and approves the serving certificate
