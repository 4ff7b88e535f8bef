# promtool test rules deploy/prometheus/rules_test.yaml
rule_files: [rules.yaml]
evaluation_interval: 1m
group_eval_order: [apiserver-incidents, apiserver-log, apiserver-collector]

tests:
  - name: a problem of the collector fires after a minute, through a failed scrape, until it ends
    interval: 1m
    input_series:
      - series: otelcol_receiver_apiserver_log_problem{instance="a", problem="stuck"}
        values: 0 1 0 0 1 1 stale 1 0
      - series: otelcol_receiver_apiserver_log_problem{instance="a", problem="no_files"}
        values: 0x8
    alert_rule_test:
      - {alertname: ApiserverLogCollectorProblem, eval_time: 1m}
      - {alertname: ApiserverLogCollectorProblem, eval_time: 4m}
      - alertname: ApiserverLogCollectorProblem
        eval_time: 5m
        exp_alerts: &stuck
          - exp_labels: {severity: warning, instance: a, problem: stuck}
            exp_annotations:
              summary: The collector of the apiserver's logs has the problem stuck, so incidents may go unseen.
              next_step: Read the warning in the collector's own log. If the problem is stuck, check the backend.
      - {alertname: ApiserverLogCollectorProblem, eval_time: 6m, exp_alerts: *stuck}
      - {alertname: ApiserverLogCollectorProblem, eval_time: 8m}

  - name: the first loss of bytes fires for five minutes, and so does the next
    interval: 1m
    input_series:
      - series: otelcol_receiver_apiserver_log_lost_bytes{instance="a"}
        values: _x10 700x9 1400x10
      - series: otelcol_receiver_apiserver_log_lost_bytes{instance="b"}
        values: 0x30
    alert_rule_test:
      - {alertname: ApiserverLogLost, eval_time: 9m}
      - alertname: ApiserverLogLost
        eval_time: 10m
        exp_alerts: &lost
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: Logs were removed or truncated before the collector had read them.
              next_step: Check that the backend keeps up and that the globs match rotated files, or keep more rotated files.
              description: "Bytes lost in 5 minutes: 700."
      - {alertname: ApiserverLogLost, eval_time: 15m}
      - {alertname: ApiserverLogLost, eval_time: 20m, exp_alerts: *lost}
      - {alertname: ApiserverLogLost, eval_time: 25m}

  - name: the first failure of a webhook fires, and the alert ends five minutes later
    interval: 1m
    input_series:
      - series: apiserver_log_webhook_failures_total{instance="a", event_name="apiserver.webhook.failed_open", apiserver_webhook_name="policy", error_type="timeout"}
        values: _x10 1x20
      - series: apiserver_log_webhook_failures_total{instance="a", event_name="apiserver.webhook.rejected", apiserver_webhook_name="strict", error_type="denied"}
        values: 0+5x30
    alert_rule_test:
      - {alertname: ApiserverWebhookFailingOpen, eval_time: 9m}
      - alertname: ApiserverWebhookFailingOpen
        eval_time: 10m
        exp_alerts: &one_failure
          - exp_labels: {severity: warning, instance: a, apiserver_webhook_name: policy}
            exp_annotations:
              summary: Requests are being admitted without webhook policy.
              description: "Failed calls in 5 minutes: 1. Search the logs for the event apiserver.webhook.failed_open."
      - {alertname: ApiserverWebhookFailingOpen, eval_time: 14m, exp_alerts: *one_failure}
      - {alertname: ApiserverWebhookFailingOpen, eval_time: 15m}

  - name: a failed scrape does not fire, and a failure after a restart does
    interval: 1m
    input_series:
      - series: apiserver_log_webhook_failures_total{instance="a", event_name="apiserver.webhook.failed_open", apiserver_webhook_name="policy", error_type="timeout"}
        values: 7x9 stale 7x8 1x10
    alert_rule_test:
      - {alertname: ApiserverWebhookFailingOpen, eval_time: 11m}
      - {alertname: ApiserverWebhookFailingOpen, eval_time: 15m}
      - {alertname: ApiserverWebhookFailingOpen, eval_time: 20m, exp_alerts: *one_failure}
      - {alertname: ApiserverWebhookFailingOpen, eval_time: 26m}

  - name: etcd is slow by either source, and the two are not added
    interval: 1m
    input_series:
      - series: apiserver_log_slow_requests_duration_seconds_count{instance="audit-only", apiserver_cause="etcd"}
        values: _x10 12x10
      - series: apiserver_log_slow_blocks_duration_seconds_count{instance="blocks-only", apiserver_cause="etcd"}
        values: 100x9 112x10
      - series: apiserver_log_slow_requests_duration_seconds_count{instance="more-requests", apiserver_cause="etcd"}
        values: _x10 12x10
      - series: apiserver_log_slow_blocks_duration_seconds_count{instance="more-requests", apiserver_cause="etcd"}
        values: _x10 3x10
      - series: apiserver_log_slow_requests_duration_seconds_count{instance="more-blocks", apiserver_cause="etcd"}
        values: _x10 3x10
      - series: apiserver_log_slow_blocks_duration_seconds_count{instance="more-blocks", apiserver_cause="etcd"}
        values: _x10 12x10
      - series: apiserver_log_slow_requests_duration_seconds_count{instance="few", apiserver_cause="etcd"}
        values: _x10 9x10
      - series: apiserver_log_slow_blocks_duration_seconds_count{instance="few", apiserver_cause="etcd"}
        values: _x10 9x10
      - series: apiserver_log_slow_blocks_duration_seconds_count{instance="few", apiserver_cause="webhook"}
        values: _x10 50x10
    alert_rule_test:
      - {alertname: ApiserverEtcdSlow, eval_time: 9m}
      - alertname: ApiserverEtcdSlow
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: audit-only, apiserver_cause: etcd}
            exp_annotations: &twelve
              summary: Requests are waiting for etcd.
              description: "Slow requests in 5 minutes: 12. Search the traces for apiserver.cause=etcd."
          - exp_labels: {severity: warning, instance: blocks-only, apiserver_cause: etcd}
            exp_annotations: *twelve
          - exp_labels: {severity: warning, instance: more-requests, apiserver_cause: etcd}
            exp_annotations: *twelve
          - exp_labels: {severity: warning, instance: more-blocks, apiserver_cause: etcd}
            exp_annotations: *twelve
      - {alertname: ApiserverEtcdSlow, eval_time: 16m}

  - name: a burst of authentication failures fires, and a trickle does not
    interval: 1m
    input_series:
      - series: apiserver_log_events_total{instance="burst", event_name="apiserver.authentication.failed"}
        values: _x10 20x10
      - series: apiserver_log_events_total{instance="trickle", event_name="apiserver.authentication.failed"}
        values: 0+3x20
      - series: apiserver_log_events_total{instance="trickle", event_name="apiserver.audit"}
        values: 0+1000x20
    alert_rule_test:
      - {alertname: ApiserverAuthenticationFailures, eval_time: 9m}
      - alertname: ApiserverAuthenticationFailures
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: burst}
            exp_annotations:
              summary: The apiserver is refusing credentials.
              description: "Failures in 5 minutes: 20. Search the logs for the event apiserver.authentication.failed."
      - {alertname: ApiserverAuthenticationFailures, eval_time: 16m}

  - name: an open incident fires with its next step, outlasts a failed scrape, and ends with the incident
    interval: 1m
    input_series:
      - series: apiserver_incidents_open{instance="a", apiserver_incident_kind="etcd.disk"}
        values: 0 0 1 stale 1 0 0
      - series: apiserver_incidents_open{instance="b", apiserver_incident_kind="etcd.disk"}
        values: 0x6
    alert_rule_test:
      - {alertname: ApiserverEtcdDiskSlow, eval_time: 1m}
      - alertname: ApiserverEtcdDiskSlow
        eval_time: 2m
        exp_alerts: &slow_disk
          - exp_labels: {severity: critical, instance: a, apiserver_incident_kind: etcd.disk}
            exp_annotations:
              summary: etcd's disk is slow.
              next_step: Test the disk with fio, look for other writers on it, and give etcd a disk of its own.
              description: >-
                The log record apiserver.incident.started with apiserver.incident.kind=etcd.disk
                says what broke, who caused it and who suffered. The collector's own log has its summary, under "Incident started".
      - {alertname: ApiserverEtcdDiskSlow, eval_time: 3m, exp_alerts: *slow_disk}
      - {alertname: ApiserverEtcdDiskSlow, eval_time: 5m}

  - name: each kind of incident fires its own alert, and none fires while no incident is open
    interval: 1m
    input_series:
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="client.overload"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="apf.throttling"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="client.retry_loop"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="authentication.failing"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="clock.skew"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="etcd.disk"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="etcd.network"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="etcd.leader"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="etcd.quota"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="etcd.unreachable"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="etcd.slow"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="datastore.slow"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="webhook.slow"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="webhook.failing"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="apiservice.unavailable"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="egress.failing"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="encryption.failing"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="watch_cache.unready"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="eviction.blocked"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="audit.loss"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="server.failed"}', values: 0 1}
      - {series: 'apiserver_incidents_open{apiserver_incident_kind="unexplained"}', values: 0 1}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 0m}
      - expr: count by (alertname, apiserver_incident_kind) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples:
          - {labels: '{alertname="ApiserverClientOverload", apiserver_incident_kind="client.overload"}', value: 1}
          - {labels: '{alertname="ApiserverThrottling", apiserver_incident_kind="apf.throttling"}', value: 1}
          - {labels: '{alertname="ApiserverClientRetryLoop", apiserver_incident_kind="client.retry_loop"}', value: 1}
          - {labels: '{alertname="ApiserverAuthenticationFailing", apiserver_incident_kind="authentication.failing"}', value: 1}
          - {labels: '{alertname="ApiserverClockSkew", apiserver_incident_kind="clock.skew"}', value: 1}
          - {labels: '{alertname="ApiserverEtcdDiskSlow", apiserver_incident_kind="etcd.disk"}', value: 1}
          - {labels: '{alertname="ApiserverEtcdNetwork", apiserver_incident_kind="etcd.network"}', value: 1}
          - {labels: '{alertname="ApiserverEtcdLeaderLost", apiserver_incident_kind="etcd.leader"}', value: 1}
          - {labels: '{alertname="ApiserverEtcdQuotaExceeded", apiserver_incident_kind="etcd.quota"}', value: 1}
          - {labels: '{alertname="ApiserverEtcdUnreachable", apiserver_incident_kind="etcd.unreachable"}', value: 1}
          - {labels: '{alertname="ApiserverWaitingOnEtcd", apiserver_incident_kind="etcd.slow"}', value: 1}
          - {labels: '{alertname="ApiserverDatastoreSlow", apiserver_incident_kind="datastore.slow"}', value: 1}
          - {labels: '{alertname="ApiserverWebhookSlow", apiserver_incident_kind="webhook.slow"}', value: 1}
          - {labels: '{alertname="ApiserverWebhookFailing", apiserver_incident_kind="webhook.failing"}', value: 1}
          - {labels: '{alertname="ApiserverAPIServiceUnavailable", apiserver_incident_kind="apiservice.unavailable"}', value: 1}
          - {labels: '{alertname="ApiserverEgressFailing", apiserver_incident_kind="egress.failing"}', value: 1}
          - {labels: '{alertname="ApiserverEncryptionFailing", apiserver_incident_kind="encryption.failing"}', value: 1}
          - {labels: '{alertname="ApiserverWatchCacheUnready", apiserver_incident_kind="watch_cache.unready"}', value: 1}
          - {labels: '{alertname="ApiserverEvictionBlocked", apiserver_incident_kind="eviction.blocked"}', value: 1}
          - {labels: '{alertname="ApiserverAuditLoss", apiserver_incident_kind="audit.loss"}', value: 1}
          - {labels: '{alertname="ApiserverFailed", apiserver_incident_kind="server.failed"}', value: 1}
          - {labels: '{alertname="ApiserverUnexplainedTrouble", apiserver_incident_kind="unexplained"}', value: 1}
