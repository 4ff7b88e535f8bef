# Adds Prometheus metrics to node.yaml, otlp.yaml or gateway.yaml. docs/metrics.md describes them.
#
#   otelcol-apiserver --config config/node.yaml --config config/metrics.yaml
connectors:
  apiserver_spans:
    request_spans:
      min_duration: ${env:SLOW_AFTER:-500ms}
  apiserver_incidents:
  forward/events:
  apiserver_metrics: # all requests by client, and entries by event name
    slow_after: ${env:SLOW_AFTER:-500ms}
  count:
    logs:
      apiserver_log.webhook_failures:
        description: Admission webhook calls that failed or denied a request.
        conditions:
          - IsMatch(log.event_name, "^apiserver[.]webhook[.](failed_open|failed_closed|rejected)$$")
        attributes:
          - key: event.name
          - {key: apiserver.webhook.name, default_value: unknown}
          - {key: error.type, default_value: _OTHER}
  # A slow request can have both a request span and a block, so each has its own metrics.
  span_metrics/requests: &slow
    namespace: apiserver_log.slow_requests
    metrics_flush_interval: 5s
    resource_metrics_key_attributes: [service.name]
    exclude_dimensions: [service.name, span.name, span.kind, status.code, collector.instance.id]
    dimensions:
      - name: apiserver.cause
    # Clients choose these. They stay off the histogram, which therefore never overflows.
    calls_dimensions:
      - name: apiserver.verb
      - {name: apiserver.resource, default: none}
    aggregation_cardinality_limit: 1000
    histogram:
      unit: s
      explicit:
        buckets: [500ms, 750ms, 1s, 2s, 5s, 10s, 30s, 60s]
  span_metrics/blocks:
    <<: *slow
    namespace: apiserver_log.slow_blocks

processors:
  apiserver_log:
    slow_after: ${env:SLOW_AFTER:-500ms} # with routine_requests: count, a slow request must keep its record
  filter/slow:
    trace_conditions: # what to leave out
      - span.attributes["apiserver.verb"] == nil # before 1.26, etcd and webhook calls print blocks of their own
      - span.attributes["apiserver.long_running"] == true
      - span.end_time - span.start_time < Duration("${env:SLOW_AFTER:-500ms}") # a fast 5xx or 429
  filter/requests:
    trace_conditions:
      - span.attributes["apiserver.span.type"] != "request"
  filter/blocks:
    trace_conditions:
      - span.attributes["apiserver.span.type"] != "block"
  transform/labels:
    trace_statements:
      # One set of totals, whichever file or pod a span came from.
      - keep_keys(resource.attributes, [])
      - set(resource.attributes["service.name"], "kube-apiserver")
      - >-
        set(span.attributes["apiserver.verb"], "_OTHER") where not IsMatch(span.attributes["apiserver.verb"],
        "^(get|list|create|update|patch|delete|deletecollection|head|post|put|GET|LIST|POST|PUT|PATCH|APPLY|DELETE|DELETECOLLECTION|HEAD)$$")
      - >-
        set(span.attributes["apiserver.resource"], "_OTHER") where span.attributes["apiserver.resource"] != nil
        and not IsMatch(span.attributes["apiserver.resource"], "^[a-z][a-z0-9-]{0,62}$$")
  transform/event_name: # count takes labels from attributes only
    log_statements:
      - set(log.attributes["event.name"], log.event_name) where HasPrefix(log.event_name, "apiserver.webhook.")
  transform/totals:
    metric_statements:
      - keep_keys(resource.attributes, [])
      # count stamps each delta with its records' times. The exporter adds a delta only if it
      # starts where the last one ended, and drops or restarts the total otherwise.
      - set(datapoint.start_time_unix_nano, 0)
      - set(datapoint.time_unix_nano, 0)

exporters:
  prometheus:
    endpoint: ${env:PROMETHEUS_ENDPOINT:-localhost:9464}
    without_scope_info: true
    enable_open_metrics: true # the older text format has no exemplars
    metric_expiration: 168h # count sends nothing while nothing happens
    sending_queue:
      num_consumers: 1 # deltas that are added at the same moment overwrite each other
      block_on_overflow: true

service:
  pipelines:
    # A list here replaces the one in the first file.
    logs:
      exporters:
        - ${env:LOGS_EXPORTER:-otlp_${env:OTLP_PROTOCOL:-grpc}}
        - apiserver_spans
        - apiserver_incidents
        - forward/events
    logs/events:
      receivers: [forward/events]
      processors: [transform/event_name]
      exporters: [apiserver_metrics, count]
    traces/requests:
      receivers: [apiserver_spans]
      processors: [filter/requests, filter/slow, transform/labels]
      exporters: [span_metrics/requests]
    traces/blocks:
      receivers: [apiserver_spans]
      processors: [filter/blocks, filter/slow, transform/labels]
      exporters: [span_metrics/blocks]
    metrics:
      receivers: [count, span_metrics/requests, span_metrics/blocks]
      processors: [transform/totals]
      exporters: [prometheus]
    metrics/cumulative:
      receivers: [apiserver_metrics, apiserver_incidents]
      exporters: [prometheus]
