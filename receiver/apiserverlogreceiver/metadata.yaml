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

attributes:
  glob:
    description: A glob of the setting include.
    type: string
  problem:
    description: The kind of problem.
    type: string
    enum: [no_files, unreadable, stuck, checkpoints_not_saved, dropping]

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
    receiver_apiserver_log_files:
      enabled: true
      description: Files that a glob matches.
      stability: alpha
      unit: "{file}"
      attributes: [glob]
      gauge:
        value_type: int
    receiver_apiserver_log_lost_bytes:
      enabled: true
      description: Bytes that had not been read when their file was removed or truncated, and of which no copy was found.
      stability: alpha
      unit: By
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
    receiver_apiserver_log_problem:
      enabled: true
      description: 1 while the receiver has a problem of this kind, and 0 otherwise.
      stability: alpha
      unit: "{problem}"
      attributes: [problem]
      gauge:
        value_type: int
    receiver_apiserver_log_unread_bytes:
      enabled: true
      description: Bytes in the files that have not been delivered yet.
      stability: alpha
      unit: By
      gauge:
        value_type: int
