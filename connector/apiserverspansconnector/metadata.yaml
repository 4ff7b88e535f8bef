display_name: kube-apiserver Spans Connector
type: apiserver_spans
github_project: apiserverlog/apiserverlog

status:
  disable_codecov_badge: true
  class: connector
  stability:
    alpha: [logs_to_traces]

tests:
  config:

telemetry:
  metrics:
    connector_apiserver_spans_dropped_spans:
      enabled: true
      description: Spans that the traces pipeline refused with a permanent error, or until the end of a shutdown.
      stability: alpha
      unit: "{span}"
      sum:
        value_type: int
        monotonic: true
    connector_apiserver_spans_sent_spans:
      enabled: true
      description: Spans that the traces pipeline accepted.
      stability: alpha
      unit: "{span}"
      sum:
        value_type: int
        monotonic: true
    connector_apiserver_spans_unreadable_blocks:
      enabled: true
      description: Records of Trace blocks that gave no spans, because their body or start time could not be read.
      stability: alpha
      unit: "{block}"
      sum:
        value_type: int
        monotonic: true
