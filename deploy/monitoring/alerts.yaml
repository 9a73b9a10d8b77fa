# Prometheus alert rules for Hostwright. `instance` and `pod` are dropped, so that an alert outlives a failover.
groups:
  - name: hostwright-manager
    rules:
      - alert: HostwrightDown
        expr: absent(hostwright_store_healthy)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Hostwright manager is being scraped.
          description: Servers keep running, but nothing is created, repaired or approved. Read the manager's log.
      - alert: HostwrightNoLeader
        expr: max without (instance, pod) (hostwright_lease_held) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No manager holds the lease {{ $labels.lease }}.
          description: Check that the managers can reach and write their Leases.
      - alert: HostwrightStoreUnhealthy
        expr: min without (instance, pod) (hostwright_store_healthy) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A manager cannot read or write its store.
          description: Nothing is created or destroyed meanwhile. Check the API server, or the disk of the state folder.
      - alert: HostwrightSourceFailing
        expr: min without (instance, pod) (hostwright_source_healthy) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The newest revision of the inventory is not in force.
          description: It is unreadable or invalid, and the last good one holds. hostwright status says why.
      - alert: HostwrightInternalError
        expr: sum without (instance, pod) (increase(hostwright_defects_total[30m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Hostwright met an internal error.
          description: The manager's log has the stack trace, at level error.

  - name: hostwright-providers
    rules:
      - alert: HostwrightProviderUnavailable
        expr: min without (instance, pod) (hostwright_provider_ready) == 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: HostProvider {{ $labels.provider }} cannot be used.
          description: Its hosts are left as they are. hostwright status gives the provider's own words.
      - alert: HostwrightListingStale
        expr: >-
          max without (instance, pod) (hostwright_listing_age_seconds) > 1800
          unless min without (instance, pod, type) (hostwright_provider_ready) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: HostProvider {{ $labels.provider }} has not been listed for half an hour.
          description: Check its request budget. Raise this threshold if listingInterval is longer.
      - alert: HostwrightBudgetLow
        expr: min without (instance, pod) (hostwright_budget_remaining_requests / hostwright_budget_hourly_requests) < 0.2
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: HostProvider {{ $labels.provider }} has little of its request budget left ({{ $labels.bucket }}).
          description: Hostwright stops writing at 15% and reading at 10%. Look for other tools that use the account.
      - alert: HostwrightOrphans
        expr: max without (instance, pod) (hostwright_orphans) > 0
        for: 6h
        labels: { severity: info }
        annotations:
          summary: "Servers at {{ $labels.provider }} that have no Host: {{ $value }}."
          description: They keep running. hostwright status lists them, with the way to adopt or destroy each.

  - name: hostwright-hosts
    rules:
      - alert: HostwrightApprovalNeeded
        expr: max without (instance, pod) (hostwright_hosts_held) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "Hosts at {{ $labels.provider }} that are held for a person: {{ $value }}."
          description: hostwright approve shows what would happen, and asks before it lets it.
      # Held hosts and those of an unavailable provider are Stalled too, and have alerts of their own.
      - alert: HostwrightHostsStalled
        expr: >-
          max without (instance, pod) (hostwright_hosts_stalled - hostwright_hosts_held) > 0
          unless min without (instance, pod, type) (hostwright_provider_ready) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Stalled hosts at {{ $labels.provider }}: {{ $value }}."
          description: hostwright status lists them, and hostwright explain HOST says why.
      - alert: HostwrightDisksNotWiped
        expr: sum without (instance, pod) (increase(hostwright_warnings_total{reason="DisksNotWiped"}[1h])) > 0
        labels: { severity: critical }
        annotations:
          summary: A machine at {{ $labels.provider }} was let go with its data still on it.
          description: Wiping it kept failing. The manager's log names it, under the reason DisksNotWiped.
      - alert: HostwrightHostsDrifted
        expr: max without (instance, pod) (hostwright_hosts_drifted) > 0
        for: 6h
        labels: { severity: info }
        annotations:
          summary: "Hosts at {{ $labels.provider }} that differ from the inventory: {{ $value }}."
          description: The change needs a new server. Run hostwright replace HOST, or revert it.
      - alert: HostwrightPoolShort
        expr: >-
          max without (instance, pod, state) (hostwright_pool_replicas{state="ready"})
          < max without (instance, pod, state) (hostwright_pool_replicas{state="wanted"})
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: HostPool {{ $labels.pool }} has had too few ready members for an hour.
          description: hostwright status gives the pool's reason.

  - name: hostwright-clusters
    rules:
      - alert: HostwrightClusterUnreachable
        expr: min without (instance, pod) (hostwright_cluster_ready) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: HostCluster {{ $labels.cluster }} cannot be reached.
          description: Its Nodes are not drained or repaired, and its kubelets get no certificates.
      - alert: HostwrightQuorumLost
        expr: min without (instance, pod) (hostwright_cluster_quorum) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The etcd of {{ $labels.cluster }} has no quorum, has an alarm, or cannot be reached.
          description: Its members are not touched. hostwright explain cluster/NAME says what you can do.
      - alert: HostwrightClusterStalled
        expr: >-
          max without (instance, pod) (hostwright_cluster_stalled) == 1
          unless min without (instance, pod) (hostwright_cluster_quorum) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: HostCluster {{ $labels.cluster }} has an unhealthy member, or an upgrade that cannot go on.
          description: hostwright explain cluster/NAME says which.
      - alert: HostwrightClusterCertificatesEnd
        expr: min without (instance, pod) (hostwright_cluster_certificates_remaining_seconds) < 30 * 86400
        for: 1h
        labels: { severity: critical }
        annotations:
          summary: Certificates of the {{ $labels.of }} of {{ $labels.cluster }} end within 30 days.
          description: Members get new ones by being replaced, so see what keeps that back. Authorities are renewed by hand.
      - alert: HostwrightCertificateDenied
        expr: sum without (instance, pod) (increase(hostwright_csr_verdicts_total{verdict="deny"}[30m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A kubelet's certificate request was denied in {{ $labels.cluster }}.
          description: It claimed a name or address that its host does not have. kubectl describe csr gives the reason.

  - name: hostwright-networks
    rules:
      - alert: HostwrightObjectHeld
        expr: max without (instance, pod) (hostwright_objects_held) > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A {{ $labels.kind }} at {{ $labels.provider }} is held for a person.
          description: hostwright approve shows what would happen, and asks before it lets it.
      - alert: HostwrightObjectStalled
        expr: >-
          max without (instance, pod) (hostwright_objects_stalled - hostwright_objects_held) > 0
          unless on (job, provider) min by (job, provider) (hostwright_provider_ready) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A {{ $labels.kind }} at {{ $labels.provider }} is stalled.
          description: hostwright status names it, and hostwright explain KIND/NAME says why.
      - alert: HostwrightObjectDrifted
        expr: max without (instance, pod) (hostwright_objects_drifted) > 0
        for: 6h
        labels: { severity: info }
        annotations:
          summary: A {{ $labels.kind }} at {{ $labels.provider }} differs from the inventory.
          description: The change would take a new one, so it is never done. Revert it, or add one of another name.
      - alert: HostwrightBalancerDown
        expr: >-
          max without (instance, pod, health) (hostwright_balancer_targets{health="healthy"}) == 0
          and max without (instance, pod, health) (hostwright_balancer_targets{health="unhealthy"}) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: No target of HostLoadBalancer {{ $labels.balancer }} is healthy.
          description: hostwright explain loadbalancer/NAME shows each target.
      - alert: HostwrightAddressesExhausted
        expr: max without (instance, pod) (hostwright_address_pool_exhausted) == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: HostAddressPool {{ $labels.pool }} has no address left, and a host waits for one.
          description: Add to its ranges, or delete a server that has one.
