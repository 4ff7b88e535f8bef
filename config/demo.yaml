# What `make demo` runs: reads a recorded log and its audit log, and writes
# records and spans to files as OTLP/JSON. It opens no port.
receivers:
  apiserver_log:
    include:
      - ${env:DEMO_LOG:-testdata/recorded/v1.29.4-oracle.log}
      - ${env:DEMO_AUDIT_LOG:-testdata/recorded/v1.29.4-oracle.audit.jsonl}
    start_at: beginning

processors:
  apiserver_log:

connectors:
  apiserver_spans:

exporters:
  file/logs:
    path: ${env:DEMO_OUT:-out/demo}/logs.jsonl
    create_directory: true
  file/traces:
    path: ${env:DEMO_OUT:-out/demo}/traces.jsonl
    create_directory: true

service:
  telemetry:
    metrics:
      level: none
  pipelines:
    logs:
      receivers: [apiserver_log]
      processors: [apiserver_log]
      exporters: [file/logs, apiserver_spans]
    traces:
      receivers: [apiserver_spans]
      exporters: [file/traces]
