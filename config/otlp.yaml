# Follows a kube-apiserver's log and sends records and spans to any OTLP backend,
# losing nothing across restarts and outages. docs/delivery.md explains each setting.
receivers:
  apiserver_log:
    include:
      - ${env:APISERVER_LOGS:-/var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log*}
      - ${env:AUDIT_LOGS:-/var/log/kubernetes/audit/*.log*}
    start_at: beginning
    storage: file_storage

processors:
  apiserver_log:

connectors:
  apiserver_spans:

exporters:
  otlp_grpc:
    endpoint: ${env:OTLP_ENDPOINT}
    tls:
      insecure: ${env:OTLP_INSECURE:-false}
    retry_on_failure:
      max_elapsed_time: 0
    sending_queue:
      storage: file_storage
      block_on_overflow: true
      sizer: bytes
      queue_size: 268435456
      batch:
        sizer: bytes
        flush_timeout: 200ms
        min_size: 262144
        max_size: 3145728

extensions:
  file_storage:
    directory: ${env:STATE_DIR:-/var/lib/otelcol-apiserver}
    create_directory: true

service:
  extensions: [file_storage]
  pipelines:
    logs:
      receivers: [apiserver_log]
      processors: [apiserver_log]
      exporters: [otlp_grpc, apiserver_spans]
    traces:
      receivers: [apiserver_spans]
      exporters: [otlp_grpc]
