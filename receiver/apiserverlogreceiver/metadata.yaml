display_name: kube-apiserver Log Receiver
type: apiserver_log
github_project: apiserverlog/apiserverlog

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    alpha: [logs]

tests:
  config:
    include: [testdata/none/*.log*]

telemetry:
  metrics:
    receiver_apiserver_log_dropped_entries:
      enabled: true
      description: Entries that the pipeline refused with a permanent error, or that retry_on_failure gave up.
      stability: alpha
      unit: "{entry}"
      sum:
        value_type: int
        monotonic: true
    receiver_apiserver_log_pieces:
      enabled: true
      description: Pieces of entries that a rotation, a stalled writer or a limit cut.
      stability: alpha
      unit: "{entry}"
      sum:
        value_type: int
        monotonic: true
