# Makes otlp.yaml take lines from the Fluent Bit of fluent-bit.yaml, not from files. See docs/shippers.md.
#
#   otelcol-apiserver --config config/otlp.yaml --config config/fluent-forward.yaml
receivers:
  fluent_forward: # has no TLS or authentication
    endpoint: ${env:FORWARD_LISTEN:-localhost:24224}

service:
  pipelines:
    logs:
      receivers: [fluent_forward]
