display_name: Retry Refused Extension
type: retry_refused
github_project: apiserverlog/apiserverlog

status:
  disable_codecov_badge: true
  class: extension
  stability:
    alpha: [extension]

attributes:
  answer:
    description: The gRPC code or the HTTP status, or "none" if no HTTP answer came.
    type: string

telemetry:
  metrics:
    extension_retry_refused_failed_exports:
      enabled: true
      description: Exports that failed, and that the exporter will try again.
      stability: alpha
      unit: "{export}"
      attributes: [answer]
      sum:
        value_type: int
        monotonic: true
