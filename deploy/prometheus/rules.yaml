# Alerts on the metrics of config/metrics.yaml. docs/metrics.md describes them.
groups:
  - name: apiserver-log
    rules:
      # A counter appears with its first event, which increase() would miss. So each of these is
      # the growth over five minutes, or the whole value if the series is new or has restarted.
      # last_over_time keeps a failed scrape from making an old series look new.
      - record: webhook:apiserver_log_failed_open:increase5m
        expr: |
          sum without (event_name, error_type) (
            apiserver_log_webhook_failures_total{event_name="apiserver.webhook.failed_open"}
              - last_over_time(apiserver_log_webhook_failures_total[2m] offset 5m) >= 0
            or apiserver_log_webhook_failures_total{event_name="apiserver.webhook.failed_open"}
          )
      - record: instance:apiserver_log_authentication_failures:increase5m
        expr: |
          sum without (event_name) (
            apiserver_log_events_total{event_name="apiserver.authentication.failed"}
              - last_over_time(apiserver_log_events_total[2m] offset 5m) >= 0
            or apiserver_log_events_total{event_name="apiserver.authentication.failed"}
          )
      - record: cause:apiserver_log_slow_requests:increase5m
        expr: |
          apiserver_log_slow_requests_duration_seconds_count
            - last_over_time(apiserver_log_slow_requests_duration_seconds_count[2m] offset 5m) >= 0
          or apiserver_log_slow_requests_duration_seconds_count
      - record: cause:apiserver_log_slow_blocks:increase5m
        expr: |
          apiserver_log_slow_blocks_duration_seconds_count
            - last_over_time(apiserver_log_slow_blocks_duration_seconds_count[2m] offset 5m) >= 0
          or apiserver_log_slow_blocks_duration_seconds_count

      - alert: ApiserverWebhookFailingOpen
        expr: webhook:apiserver_log_failed_open:increase5m > 0
        labels:
          severity: warning
        annotations:
          summary: Requests are being admitted without webhook {{ $labels.apiserver_webhook_name }}.
          description: "Failed calls in 5 minutes: {{ $value }}. Search the logs for the event apiserver.webhook.failed_open."
      - alert: ApiserverEtcdSlow
        # The two count the same requests, so take the larger and never the sum.
        expr: |
          (
            cause:apiserver_log_slow_requests:increase5m{apiserver_cause="etcd"} > cause:apiserver_log_slow_blocks:increase5m
            or cause:apiserver_log_slow_blocks:increase5m{apiserver_cause="etcd"}
            or cause:apiserver_log_slow_requests:increase5m{apiserver_cause="etcd"}
          ) >= 10
        labels:
          severity: warning
        annotations:
          summary: Requests are waiting for etcd.
          description: "Slow requests in 5 minutes: {{ $value }}. Search the traces for apiserver.cause=etcd."
      - alert: ApiserverAuthenticationFailures
        expr: instance:apiserver_log_authentication_failures:increase5m >= 20
        labels:
          severity: warning
        annotations:
          summary: The apiserver is refusing credentials.
          description: "Failures in 5 minutes: {{ $value }}. Search the logs for the event apiserver.authentication.failed."
