# promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: the last manager goes away
    interval: 1m
    input_series:
      - { series: 'hostwright_store_healthy{instance="a"}', values: 1x10 stale }
    alert_rule_test:
      - { alertname: HostwrightDown, eval_time: 10m, exp_alerts: [] }
      - alertname: HostwrightDown
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No Hostwright manager is being scraped.
              description: Servers keep running, but nothing is created, repaired or approved. Read the manager's log.

  - name: a failover is quiet, and a lease that nobody takes is not
    interval: 1m
    input_series:
      - { series: 'hostwright_lease_held{instance="a",lease="inventory"}', values: 1x5 0x40 }
      - { series: 'hostwright_lease_held{instance="b",lease="inventory"}', values: 0x6 1x13 0x25 }
    alert_rule_test:
      - { alertname: HostwrightNoLeader, eval_time: 20m, exp_alerts: [] }
      - alertname: HostwrightNoLeader
        eval_time: 27m
        exp_alerts:
          - exp_labels: { severity: critical, lease: inventory }
            exp_annotations:
              summary: No manager holds the lease inventory.
              description: Check that the managers can reach and write their Leases.

  - name: one replica loses its store
    interval: 1m
    input_series:
      - { series: 'hostwright_store_healthy{instance="a"}', values: 1x20 }
      - { series: 'hostwright_store_healthy{instance="b"}', values: 1x5 0x15 }
    alert_rule_test:
      - { alertname: HostwrightStoreUnhealthy, eval_time: 9m, exp_alerts: [] }
      - alertname: HostwrightStoreUnhealthy
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: A manager cannot read or write its store.
              description: Nothing is created or destroyed meanwhile. Check the API server, or the disk of the state folder.

  - name: a bad revision outlasts a failover
    interval: 1m
    input_series:
      - { series: 'hostwright_source_healthy{instance="a"}', values: 0x5 stale }
      - { series: 'hostwright_source_healthy{instance="b"}', values: _x6 0x10 }
    alert_rule_test:
      - { alertname: HostwrightSourceFailing, eval_time: 9m, exp_alerts: [] }
      - alertname: HostwrightSourceFailing
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The newest revision of the inventory is not in force.
              description: It is unreadable or invalid, and the last good one holds. hostwright status says why.

  - name: the first internal error
    interval: 1m
    input_series:
      - { series: 'hostwright_defects_total{instance="a"}', values: 0x10 1x10 }
    alert_rule_test:
      - { alertname: HostwrightInternalError, eval_time: 10m, exp_alerts: [] }
      - alertname: HostwrightInternalError
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Hostwright met an internal error.
              description: The manager's log has the stack trace, at level error.

  - name: a provider stays unavailable
    interval: 1m
    input_series:
      - { series: 'hostwright_provider_ready{provider="cloud",type="equinix"}', values: 1x5 0x20 }
    alert_rule_test:
      - { alertname: HostwrightProviderUnavailable, eval_time: 14m, exp_alerts: [] }
      - alertname: HostwrightProviderUnavailable
        eval_time: 17m
        exp_alerts:
          - exp_labels: { severity: critical, provider: cloud, type: equinix }
            exp_annotations:
              summary: HostProvider cloud cannot be used.
              description: Its hosts are left as they are. hostwright status gives the provider's own words.

  - name: a listing ages, at a provider that has no other alert
    interval: 1m
    input_series:
      - { series: 'hostwright_listing_age_seconds{provider="cloud"}', values: 0+60x40 }
      - { series: 'hostwright_provider_ready{provider="cloud",type="equinix"}', values: 1x40 }
      - { series: 'hostwright_listing_age_seconds{provider="lab"}', values: 0+60x40 }
      - { series: 'hostwright_provider_ready{provider="lab",type="openstack"}', values: 0x40 }
    alert_rule_test:
      - { alertname: HostwrightListingStale, eval_time: 30m, exp_alerts: [] }
      - alertname: HostwrightListingStale
        eval_time: 38m
        exp_alerts:
          - exp_labels: { severity: warning, provider: cloud }
            exp_annotations:
              summary: HostProvider cloud has not been listed for half an hour.
              description: Check its request budget. Raise this threshold if listingInterval is longer.

  - name: a budget stays low
    interval: 1m
    input_series:
      - { series: 'hostwright_budget_remaining_requests{provider="cloud",bucket="all"}', values: 800x35 600x40 }
      - { series: 'hostwright_budget_hourly_requests{provider="cloud",bucket="all"}', values: 3600x76 }
    alert_rule_test:
      - { alertname: HostwrightBudgetLow, eval_time: 60m, exp_alerts: [] }
      - alertname: HostwrightBudgetLow
        eval_time: 70m
        exp_alerts:
          - exp_labels: { severity: warning, provider: cloud, bucket: all }
            exp_annotations:
              summary: HostProvider cloud has little of its request budget left (all).
              description: Hostwright stops writing at 15% and reading at 10%. Look for other tools that use the account.

  - name: orphans are left for hours
    interval: 1m
    input_series:
      - { series: 'hostwright_orphans{provider="cloud"}', values: 2x370 }
    alert_rule_test:
      - { alertname: HostwrightOrphans, eval_time: 355m, exp_alerts: [] }
      - alertname: HostwrightOrphans
        eval_time: 365m
        exp_alerts:
          - exp_labels: { severity: info, provider: cloud }
            exp_annotations:
              summary: "Servers at cloud that have no Host: 2."
              description: They keep running. hostwright status lists them, with the way to adopt or destroy each.

  - name: hosts are held
    interval: 1m
    input_series:
      - { series: 'hostwright_hosts_held{provider="cloud"}', values: 0x5 12x10 }
    alert_rule_test:
      - { alertname: HostwrightApprovalNeeded, eval_time: 6m, exp_alerts: [] }
      - alertname: HostwrightApprovalNeeded
        eval_time: 9m
        exp_alerts:
          - exp_labels: { severity: warning, provider: cloud }
            exp_annotations:
              summary: "Hosts at cloud that are held for a person: 12."
              description: hostwright approve shows what would happen, and asks before it lets it.

  - name: stalled hosts count unless they are held or their provider is unavailable
    interval: 1m
    input_series:
      - { series: 'hostwright_hosts_stalled{provider="cloud"}', values: 5x20 }
      - { series: 'hostwright_hosts_held{provider="cloud"}', values: 3x20 }
      - { series: 'hostwright_provider_ready{provider="cloud",type="equinix"}', values: 1x20 }
      - { series: 'hostwright_hosts_stalled{provider="lab"}', values: 9x20 }
      - { series: 'hostwright_hosts_held{provider="lab"}', values: 0x20 }
      - { series: 'hostwright_provider_ready{provider="lab",type="openstack"}', values: 0x20 }
    alert_rule_test:
      - { alertname: HostwrightHostsStalled, eval_time: 14m, exp_alerts: [] }
      - alertname: HostwrightHostsStalled
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, provider: cloud }
            exp_annotations:
              summary: "Stalled hosts at cloud: 2."
              description: hostwright status lists them, and hostwright explain HOST says why.

  - name: a machine is let go unwiped
    interval: 1m
    input_series:
      - { series: 'hostwright_warnings_total{provider="racks",reason="DisksNotWiped"}', values: 0x10 1x10 }
      - { series: 'hostwright_warnings_total{provider="racks",reason="OperationFailed"}', values: 0+1x20 }
    alert_rule_test:
      - { alertname: HostwrightDisksNotWiped, eval_time: 10m, exp_alerts: [] }
      - alertname: HostwrightDisksNotWiped
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: critical, provider: racks, reason: DisksNotWiped }
            exp_annotations:
              summary: A machine at racks was let go with its data still on it.
              description: Wiping it kept failing. The manager's log names it, under the reason DisksNotWiped.

  - name: drift is left for hours
    interval: 1m
    input_series:
      - { series: 'hostwright_hosts_drifted{provider="cloud"}', values: 1x370 }
    alert_rule_test:
      - { alertname: HostwrightHostsDrifted, eval_time: 355m, exp_alerts: [] }
      - alertname: HostwrightHostsDrifted
        eval_time: 365m
        exp_alerts:
          - exp_labels: { severity: info, provider: cloud }
            exp_annotations:
              summary: "Hosts at cloud that differ from the inventory: 1."
              description: The change needs a new server. Run hostwright replace HOST, or revert it.

  - name: a pool stays short, and a surging one is quiet
    interval: 1m
    input_series:
      - { series: 'hostwright_pool_replicas{pool="workers",state="wanted"}', values: 5x70 }
      - { series: 'hostwright_pool_replicas{pool="workers",state="ready"}', values: 4x70 }
      - { series: 'hostwright_pool_replicas{pool="ingress",state="wanted"}', values: 2x70 }
      - { series: 'hostwright_pool_replicas{pool="ingress",state="ready"}', values: 3x70 }
    alert_rule_test:
      - { alertname: HostwrightPoolShort, eval_time: 59m, exp_alerts: [] }
      - alertname: HostwrightPoolShort
        eval_time: 61m
        exp_alerts:
          - exp_labels: { severity: warning, pool: workers }
            exp_annotations:
              summary: HostPool workers has had too few ready members for an hour.
              description: hostwright status gives the pool's reason.

  - name: a cluster stays out of reach
    interval: 1m
    input_series:
      - { series: 'hostwright_cluster_ready{cluster="main"}', values: 0x20 }
    alert_rule_test:
      - { alertname: HostwrightClusterUnreachable, eval_time: 14m, exp_alerts: [] }
      - alertname: HostwrightClusterUnreachable
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, cluster: main }
            exp_annotations:
              summary: HostCluster main cannot be reached.
              description: Its Nodes are not drained or repaired, and its kubelets get no certificates.

  - name: one cluster loses its quorum, and another a member
    interval: 1m
    input_series:
      - { series: 'hostwright_cluster_quorum{cluster="main"}', values: 0x20 }
      - { series: 'hostwright_cluster_stalled{cluster="main"}', values: 1x20 }
      - { series: 'hostwright_cluster_quorum{cluster="edge"}', values: 1x20 }
      - { series: 'hostwright_cluster_stalled{cluster="edge"}', values: 1x20 }
    alert_rule_test:
      - alertname: HostwrightQuorumLost
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, cluster: main }
            exp_annotations:
              summary: The etcd of main has no quorum, has an alarm, or cannot be reached.
              description: Its members are not touched. hostwright explain cluster/NAME says what you can do.
      - alertname: HostwrightClusterStalled
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, cluster: edge }
            exp_annotations:
              summary: HostCluster edge has an unhealthy member, or an upgrade that cannot go on.
              description: hostwright explain cluster/NAME says which.

  - name: the members' certificates near their end
    interval: 1m
    input_series:
      - { series: 'hostwright_cluster_certificates_remaining_seconds{cluster="main",of="members"}', values: 2000000x70 }
      - {
          series: 'hostwright_cluster_certificates_remaining_seconds{cluster="main",of="authorities"}',
          values: 9000000x70,
        }
    alert_rule_test:
      - alertname: HostwrightClusterCertificatesEnd
        eval_time: 61m
        exp_alerts:
          - exp_labels: { severity: critical, cluster: main, of: members }
            exp_annotations:
              summary: Certificates of the members of main end within 30 days.
              description: Members get new ones by being replaced, so see what keeps that back. Authorities are renewed by hand.

  - name: a certificate is denied, and waiting ones are quiet
    interval: 1m
    input_series:
      - { series: 'hostwright_csr_verdicts_total{cluster="main",verdict="deny"}', values: 0x10 1x10 }
      - { series: 'hostwright_csr_verdicts_total{cluster="main",verdict="wait"}', values: 0+3x20 }
    alert_rule_test:
      - { alertname: HostwrightCertificateDenied, eval_time: 10m, exp_alerts: [] }
      - alertname: HostwrightCertificateDenied
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning, cluster: main, verdict: deny }
            exp_annotations:
              summary: A kubelet's certificate request was denied in main.
              description: It claimed a name or address that its host does not have. kubectl describe csr gives the reason.

  - name: a balancer is held
    interval: 1m
    input_series:
      - { series: 'hostwright_objects_held{provider="cloud",kind="HostLoadBalancer"}', values: 1x5 }
    alert_rule_test:
      - { alertname: HostwrightObjectHeld, eval_time: 1m, exp_alerts: [] }
      - alertname: HostwrightObjectHeld
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning, provider: cloud, kind: HostLoadBalancer }
            exp_annotations:
              summary: A HostLoadBalancer at cloud is held for a person.
              description: hostwright approve shows what would happen, and asks before it lets it.

  - name: a firewall is stalled, and what is held or lacks its account is quiet
    interval: 1m
    input_series:
      - { series: 'hostwright_objects_stalled{provider="cloud",kind="HostFirewall"}', values: 1x20 }
      - { series: 'hostwright_objects_held{provider="cloud",kind="HostFirewall"}', values: 0x20 }
      - { series: 'hostwright_objects_stalled{provider="cloud",kind="HostLoadBalancer"}', values: 1x20 }
      - { series: 'hostwright_objects_held{provider="cloud",kind="HostLoadBalancer"}', values: 1x20 }
      - { series: 'hostwright_objects_stalled{provider="lab",kind="HostNetwork"}', values: 1x20 }
      - { series: 'hostwright_objects_held{provider="lab",kind="HostNetwork"}', values: 0x20 }
      - { series: 'hostwright_provider_ready{provider="lab",type="openstack"}', values: 0x20 }
    alert_rule_test:
      - { alertname: HostwrightObjectStalled, eval_time: 14m, exp_alerts: [] }
      - alertname: HostwrightObjectStalled
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, provider: cloud, kind: HostFirewall }
            exp_annotations:
              summary: A HostFirewall at cloud is stalled.
              description: hostwright status names it, and hostwright explain KIND/NAME says why.

  - name: a network has drifted
    interval: 1m
    input_series:
      - { series: 'hostwright_objects_drifted{provider="cloud",kind="HostNetwork"}', values: 1x370 }
    alert_rule_test:
      - { alertname: HostwrightObjectDrifted, eval_time: 359m, exp_alerts: [] }
      - alertname: HostwrightObjectDrifted
        eval_time: 361m
        exp_alerts:
          - exp_labels: { severity: info, provider: cloud, kind: HostNetwork }
            exp_annotations:
              summary: A HostNetwork at cloud differs from the inventory.
              description: The change would take a new one, so it is never done. Revert it, or add one of another name.

  - name: a balancer has no healthy target, and an empty or a half-healthy one is quiet
    interval: 1m
    input_series:
      - { series: 'hostwright_balancer_targets{balancer="api",health="healthy"}', values: 0x15 }
      - { series: 'hostwright_balancer_targets{balancer="api",health="unhealthy"}', values: 3x15 }
      - { series: 'hostwright_balancer_targets{balancer="new",health="healthy"}', values: 0x15 }
      - { series: 'hostwright_balancer_targets{balancer="new",health="unhealthy"}', values: 0x15 }
      - { series: 'hostwright_balancer_targets{balancer="web",health="healthy"}', values: 1x15 }
      - { series: 'hostwright_balancer_targets{balancer="web",health="unhealthy"}', values: 1x15 }
    alert_rule_test:
      - { alertname: HostwrightBalancerDown, eval_time: 9m, exp_alerts: [] }
      - alertname: HostwrightBalancerDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: critical, balancer: api }
            exp_annotations:
              summary: No target of HostLoadBalancer api is healthy.
              description: hostwright explain loadbalancer/NAME shows each target.

  - name: an address pool is exhausted
    interval: 1m
    input_series:
      - { series: 'hostwright_address_pool_exhausted{pool="storage"}', values: 1x20 }
    alert_rule_test:
      - { alertname: HostwrightAddressesExhausted, eval_time: 14m, exp_alerts: [] }
      - alertname: HostwrightAddressesExhausted
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, pool: storage }
            exp_annotations:
              summary: HostAddressPool storage has no address left, and a host waits for one.
              description: Add to its ranges, or delete a server that has one.
