display_name: Stored Queue Receiver
type: stored_queue
github_project: apiserverlog/apiserverlog

status:
  disable_codecov_badge: true
  class: receiver
  stability:
    alpha: [logs, traces]

tests:
  config:
    directory: testdata/none

telemetry:
  metrics:
    receiver_stored_queue_dropped_batches:
      enabled: true
      description: Batches of a stored queue that could not be read, or that the pipeline refused for good.
      stability: alpha
      unit: "{batch}"
      sum:
        value_type: int
        monotonic: true
