# promtool test rules deploy/prometheus/rules_test.yaml
rule_files: [rules.yaml]
evaluation_interval: 1m

tests:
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
