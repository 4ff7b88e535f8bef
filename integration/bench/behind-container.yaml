# Adds our processor and connector to peers/container.yaml.
processors:
  apiserver_log:
connectors:
  apiserver_spans:
service:
  pipelines:
    logs: {processors: [apiserver_log], exporters: [nop, apiserver_spans]}
    traces: {receivers: [apiserver_spans], exporters: [nop]}
