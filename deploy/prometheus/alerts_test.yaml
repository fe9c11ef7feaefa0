# promtool test rules alerts_test.yaml
#
# Each case has a series that must raise the alert and, where it can, a like one that must not.
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a service is down only when all of its replicas have been for a while
    interval: 1m
    input_series:
      - {series: 'up{job="slipway-submitter", instance="a"}', values: 1 0x9}
      - {series: 'up{job="slipway-watcher", instance="b"}', values: 0x10}
      - {series: 'up{job="slipway-watcher", instance="c"}', values: 1x10}
      - {series: 'up{job="other", instance="d"}', values: 0x10}
    alert_rule_test:
      - {eval_time: 2m, alertname: SlipwayServiceDown, exp_alerts: []}
      - eval_time: 5m
        alertname: SlipwayServiceDown
        exp_alerts:
          - exp_labels: {severity: critical, job: slipway-submitter}
            exp_annotations:
              summary: No replica of slipway-submitter answers.
              description: Running jobs go on, and are adopted when it is back. Read its log.

  - name: a submitter that is no longer a target is missed
    interval: 1m
    input_series:
      - {series: 'slipway_experiments{phase="running"}', values: 1x40}
      - {series: 'slipway_submitter_attempts{state="running"}', values: 1x20 stale}
    promql_expr_test:
      - {expr: 'ALERTS{alertname="SlipwayMissing"}', eval_time: 20m, exp_samples: []}
      - expr: count(ALERTS{alertname="SlipwayMissing", alertstate="firing"})
        eval_time: 35m
        exp_samples: [{value: 1}]

  - name: one leader is enough, but not another installation's
    interval: 1m
    input_series:
      - {series: 'slipway_leader{namespace="led", instance="a"}', values: 0x5}
      - {series: 'slipway_leader{namespace="led", instance="b"}', values: 1x5}
      - {series: 'slipway_leader{namespace="unled", instance="c"}', values: 0x5}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="SlipwayNoLeader", alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{namespace="unled"}', value: 1}]

  - name: a disk that is full now counts
    interval: 1m
    input_series:
      - {series: 'slipway_disk_full{instance="full"}', values: 0 1}
      - {series: 'slipway_disk_full{instance="mended"}', values: 1 0}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="SlipwayDiskFull"})
        eval_time: 1m
        exp_samples: [{labels: '{instance="full"}', value: 1}]

  - name: only a recent failure of the ledger counts
    interval: 1m
    input_series:
      - {series: 'slipway_submitter_ledger_failures_total{instance="full"}', values: 0x8 1 2}
      - {series: 'slipway_submitter_ledger_failures_total{instance="mended"}', values: 0 7x9}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="SlipwayLedgerUnwritable"})
        eval_time: 10m
        exp_samples: [{labels: '{instance="full"}', value: 1}]

  - name: the server's errors count, the caller's do not, and probes dilute nothing
    interval: 1m
    input_series:
      - series: grpc_server_handled_total{job="slipway-a", grpc_service="slipway.v1.S", grpc_code="OK"}
        values: 0+9x20
      - series: grpc_server_handled_total{job="slipway-a", grpc_service="slipway.v1.S", grpc_code="Internal"}
        values: 0+1x20
      - series: grpc_server_handled_total{job="slipway-a", grpc_service="grpc.health.v1.Health", grpc_code="OK"}
        values: 0+100x20
      - series: grpc_server_handled_total{job="slipway-b", grpc_service="slipway.v1.S", grpc_code="NotFound"}
        values: 0+9x20
    alert_rule_test:
      - eval_time: 15m
        alertname: SlipwayCallsFailing
        exp_alerts:
          - exp_labels: {severity: critical, job: slipway-a}
            exp_annotations:
              summary: slipway-a fails 10% of its calls.
              description: The dashboard shows which; the errors name what is away.

  - name: a client's wrong method is no failure of the gateway
    interval: 1m
    input_series:
      - {series: 'slipway_gateway_responses_total{namespace="bad", code="200"}', values: 0+9x20}
      - {series: 'slipway_gateway_responses_total{namespace="bad", code="503"}', values: 0+1x20}
      - {series: 'slipway_gateway_responses_total{namespace="good", code="501"}', values: 0+9x20}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="SlipwayGatewayFailing", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{namespace="bad"}', value: 1}]

  - name: lasting refusals count, and a burst does not
    interval: 1m
    input_series:
      - series: grpc_server_handled_total{job="slipway-a", grpc_code="ResourceExhausted"}
        values: 0+1x20
      - series: grpc_server_handled_total{job="slipway-b", grpc_code="ResourceExhausted"}
        values: 0x17 900x3
    promql_expr_test:
      - expr: count by (job) (ALERTS{alertname="SlipwayRefusingCalls", alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{job="slipway-a"}', value: 1}]

  - name: creates become slow
    interval: 1m
    input_series:
      - series: grpc_server_handling_seconds_bucket{job="slipwayd", grpc_method="CreateExperiment", le="2.5"}
        values: 0+10x20 209+9x24
      - series: grpc_server_handling_seconds_bucket{job="slipwayd", grpc_method="CreateExperiment", le="10"}
        values: 0+10x45
      - series: grpc_server_handling_seconds_bucket{job="slipwayd", grpc_method="CreateExperiment", le="+Inf"}
        values: 0+10x45
    promql_expr_test:
      - {expr: 'ALERTS{alertname="SlipwayCreatesSlow"}', eval_time: 20m, exp_samples: []}
      - expr: count(ALERTS{alertname="SlipwayCreatesSlow", alertstate="firing"})
        eval_time: 45m
        exp_samples: [{value: 1}]

  - name: a watcher may be away for as long as an upgrade takes
    interval: 1m
    input_series:
      - {series: 'slipway_watch_log_connected{instance="cut off"}', values: 0x5}
      - {series: 'slipway_watch_log_connected{instance="upgrade"}', values: 1x3 0 0}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="SlipwayWatcherDisconnected", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{instance="cut off"}', value: 1}]

  - name: a full quota is no outage of Kubernetes
    interval: 1m
    input_series:
      - {series: 'slipway_kubernetes_requests_total{instance="away", code="0"}', values: 0+5x20}
      - {series: 'slipway_kubernetes_requests_total{instance="quota", code="403"}', values: 0+5x20}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="SlipwayKubernetesRefusing", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{instance="away"}', value: 1}]

  - name: preemptions are summed over replicas, and users' own failures are not
    interval: 1m
    input_series:
      - {series: 'slipway_retries_total{namespace="a", instance="1", reason="preempted"}', values: 0x30 15x30}
      - {series: 'slipway_retries_total{namespace="a", instance="2", reason="preempted"}', values: 0x40 15x20}
      - {series: 'slipway_retries_total{namespace="b", reason="exit_code"}', values: 0+9x60}
    promql_expr_test:
      - expr: count by (namespace) (ALERTS{alertname="SlipwayManyPreemptions"})
        eval_time: 60m
        exp_samples: [{labels: '{namespace="a"}', value: 1}]

  - name: a queue that waits within its guarantee counts, and one that asks for more does not
    interval: 1m
    input_series:
      - {series: 'slipway_queue_guaranteed{queue="within"}', values: 4x40}
      - {series: 'slipway_queue_held{queue="within"}', values: 2x40}
      - {series: 'slipway_queue_waiting{queue="within"}', values: 2x40}
      - {series: 'slipway_queue_guaranteed{queue="beyond"}', values: 4x40}
      - {series: 'slipway_queue_held{queue="beyond"}', values: 2x40}
      - {series: 'slipway_queue_waiting{queue="beyond"}', values: 3x40}
    promql_expr_test:
      - expr: count by (queue) (ALERTS{alertname="SlipwayGuaranteeUnused", alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{queue="within"}', value: 1}]

  - name: a queue that has not moved for a day
    interval: 1m
    input_series:
      - {series: 'slipway_queue_first_wait_seconds{queue="stuck"}', values: 86000+60x10}
      - {series: 'slipway_queue_first_wait_seconds{queue="busy"}', values: 3600+60x10}
    promql_expr_test:
      - expr: count by (queue) (ALERTS{alertname="SlipwayQueueStuck", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{queue="stuck"}', value: 1}]

  - name: sampled memory limits
    interval: 1m
    input_series:
      - {series: 'slipway_local_memory_limits_degraded{instance="sampled"}', values: 1x20}
      - {series: 'slipway_local_memory_limits_degraded{instance="cgroups"}', values: 0x20}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="SlipwayMemoryLimitsDegraded", alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{instance="sampled"}', value: 1}]

  - name: a file that stays bad counts, and one that was mended does not
    interval: 1m
    input_series:
      - {series: 'slipway_reload_failing{job="slipwayd", source="tokens"}', values: 1x15}
      - {series: 'slipway_reload_failing{job="slipwayd", source="tls"}', values: 1x12 0x2}
    promql_expr_test:
      - expr: count by (source) (ALERTS{alertname="SlipwayReloadFailing", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{source="tokens"}', value: 1}]

  - name: retention may fail once
    interval: 1m
    input_series:
      - {series: 'slipway_pruning_failures_total{instance="store"}', values: 0+1x40}
      - {series: 'slipway_submitter_log_expiry_failures_total{instance="logs"}', values: 0+1x40}
      - {series: 'slipway_pruning_failures_total{instance="once"}', values: 0x35 1x4}
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="SlipwayRetentionFailing", alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{instance="store"}', value: 1}
          - {labels: '{instance="logs"}', value: 1}

  - name: a receiver may be away for a while
    interval: 1m
    input_series:
      - {series: 'slipway_webhooks_failing{job="dead"}', values: 1x70}
      - {series: 'slipway_webhooks_failing{job="restarting"}', values: 0x50 1x19}
    promql_expr_test:
      - expr: count by (job) (ALERTS{alertname="SlipwayWebhooksFailing", alertstate="firing"})
        eval_time: 70m
        exp_samples: [{labels: '{job="dead"}', value: 1}]

  - name: a restore is news for an hour
    interval: 1m
    input_series:
      - {series: 'slipway_submitter_restore_detected{job="slipwayd"}', values: 0x69 1x80}
    promql_expr_test:
      - expr: count(ALERTS{alertname="SlipwayStoreRestored"})
        eval_time: 75m
        exp_samples: [{value: 1}]
      - {expr: 'ALERTS{alertname="SlipwayStoreRestored"}', eval_time: 140m, exp_samples: []}
