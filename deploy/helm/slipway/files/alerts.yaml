# Scrape jobs must have names that begin with "slipway". Installations are told apart by the label
# `namespace`, which the Prometheus operator sets; with one installation it is not needed.
groups:
  - name: slipway
    rules:
      - alert: SlipwayServiceDown
        expr: max by (namespace, job) (up{job=~"slipway.*"}) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No replica of {{ $labels.job }} answers.
          description: Running jobs go on, and are adopted when it is back. Read its log.

      - alert: SlipwayMissing
        expr: absent(slipway_experiments) or absent(slipway_submitter_attempts)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Prometheus sees no experiment service, or no submitter.
          description: Its pod may be unscheduled or waiting for its volume, or nothing scrapes it.

      - alert: SlipwayNoLeader
        expr: max by (namespace) (slipway_leader) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No replica of the experiment service leads.
          description: No job is started, retried or stopped. Check the database.

      - alert: SlipwayDiskFull
        expr: slipway_disk_full == 1
        labels: {severity: critical}
        annotations:
          summary: A disk of the server at {{ $labels.instance }} is full.
          description: Jobs lose their output. Delete experiments, or make room.

      - alert: SlipwayLedgerUnwritable
        expr: increase(slipway_submitter_ledger_failures_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: The submitter at {{ $labels.instance }} cannot write its ledger.
          description: Jobs cannot start, and output may be lost. Its disk is probably full.

      - alert: SlipwayCallsFailing
        expr: |
          sum by (namespace, job) (rate(grpc_server_handled_total{
            job=~"slipway.*", grpc_service=~"slipway.*",
            grpc_code=~"Unknown|Internal|Unavailable|DataLoss"}[5m]))
          / sum by (namespace, job) (rate(grpc_server_handled_total{
            job=~"slipway.*", grpc_service=~"slipway.*"}[5m]))
          > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} fails {{ $value | humanizePercentage }} of its calls."
          description: The dashboard shows which; the errors name what is away.

      - alert: SlipwayGatewayFailing
        # 501 answers a client's wrong method.
        expr: |
          sum by (namespace) (rate(slipway_gateway_responses_total{code=~"5..", code!="501"}[5m]))
          / sum by (namespace) (rate(slipway_gateway_responses_total[5m]))
          > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The gateway fails {{ $value | humanizePercentage }} of its requests.
          description: Its /readyz names the services that it cannot reach.

      - alert: SlipwayRefusingCalls
        expr: |
          sum by (namespace, job) (rate(grpc_server_handled_total{
            job=~"slipway.*", grpc_code="ResourceExhausted"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} keeps refusing calls."
          description: It is overloaded, its disk is full, or a namespace is at its limit.

      - alert: SlipwayCreatesSlow
        expr: |
          histogram_quantile(0.99, sum by (namespace, le) (rate(grpc_server_handling_seconds_bucket{
            job=~"slipway.*", grpc_method="CreateExperiment"}[5m]))) > 2.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Submitting an experiment takes more than 2.5 s.
          description: A create waits for the validator, the submitter and a sync of the store.

      - alert: SlipwayWatcherDisconnected
        expr: slipway_watch_log_connected == 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: The watcher at {{ $labels.instance }} cannot read the event log.
          description: Its subscribers hear nothing until it can, and then catch up.

      - alert: SlipwayKubernetesRefusing
        # 0 is no answer. A 403 may be only a full quota, and a 404 or 409 is routine.
        expr: |
          sum by (namespace, instance) (rate(slipway_kubernetes_requests_total{
            code=~"0|401|429|5.."}[5m]))
          / sum by (namespace, instance) (rate(slipway_kubernetes_requests_total[5m]))
          > 0.5
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The submitter at {{ $labels.instance }} cannot use the Kubernetes API.
          description: Running jobs go on, but none starts or is seen to end.

      - alert: SlipwayManyPreemptions
        expr: sum by (namespace) (increase(slipway_retries_total{reason="preempted"}[1h])) > 20
        labels: {severity: warning}
        annotations:
          summary: More than 20 attempts were preempted in an hour.
          description: Nodes may be failing, or under pressure.

      - alert: SlipwayGuaranteeUnused
        expr: |
          slipway_queue_held < slipway_queue_guaranteed
          and slipway_queue_waiting > 0
          and slipway_queue_held + slipway_queue_waiting <= slipway_queue_guaranteed
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} waits for {{ $labels.resource }} that it is guaranteed."
          description: The target may have lost nodes, or be paused. `slipway queue` says why.

      - alert: SlipwayQueueStuck
        expr: slipway_queue_first_wait_seconds > 86400
        labels: {severity: warning}
        annotations:
          summary: The first job of {{ $labels.queue }} has waited for more than a day.
          description: It may never fit. `slipway queue` says what it lacks, and who holds that.

      - alert: SlipwayMemoryLimitsDegraded
        expr: slipway_local_memory_limits_degraded == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} enforces memory limits only by sampling."
          description: It has no cgroup to write to. Its log says why, at start.

      - alert: SlipwayReloadFailing
        expr: max by (namespace, job, source) (slipway_reload_failing) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} cannot reload its {{ $labels.source }}."
          description: It keeps the last good version, revoked tokens included. Its log says why.

      - alert: SlipwayRetentionFailing
        expr: |
          increase(slipway_pruning_failures_total[10m]) > 0
          or increase(slipway_submitter_log_expiry_failures_total[10m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot drop what is past its retention."
          description: Its disk or database will grow. Its log says why.

      - alert: SlipwayWebhooksFailing
        expr: max by (namespace, job) (slipway_webhooks_failing) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} webhooks cannot be delivered."
          description: Their events wait, until retention takes them. `slipway webhook list` says why.

      - alert: SlipwayStoreRestored
        # The gauge stays at 1 for good, so only its rise is news.
        expr: |
          slipway_submitter_restore_detected == 1
          and on (namespace, job) slipway_submitter_restore_detected offset 1h == 0
        labels: {severity: warning}
        annotations:
          summary: The store has gone back in time.
          description: Jobs that it no longer knows are left running. Remove them by hand.
