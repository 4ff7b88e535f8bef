display_name: kube-apiserver Log Processor
type: apiserver_log
github_project: apiserverlog/apiserverlog

status:
  disable_codecov_badge: true
  class: processor
  stability:
    alpha: [logs]

tests:
  config:

attributes:
  form:
    description: The kind of text that an entry turned out to be. Text that was not understood is `unknown`.
    type: string
    enum: [unknown, text, structured, json, block, request, audit, dump, other]
  limit:
    description: The limit that was reached.
    type: string
    enum: [entry_size, block_lines, block_depth, json_shape, pairs, open_entries, sources, held_bytes, batch_size, audit_objects]

telemetry:
  metrics:
    processor_apiserver_log_dropped_entries:
      enabled: true
      description: Held entries that the pipeline refused for good when they were flushed, or did not take in time at shutdown.
      stability: alpha
      unit: "{entry}"
      sum:
        value_type: int
        monotonic: true
    processor_apiserver_log_entries:
      enabled: true
      description: Entries parsed, by form.
      stability: alpha
      unit: "{entry}"
      attributes: [form]
      sum:
        value_type: int
        monotonic: true
    processor_apiserver_log_held:
      enabled: true
      description: Size of the unfinished entries that wait for their next line.
      stability: alpha
      unit: By
      sum:
        value_type: int
        monotonic: false
    processor_apiserver_log_incomplete_blocks:
      enabled: true
      description: Trace blocks that were cut short.
      stability: alpha
      unit: "{block}"
      sum:
        value_type: int
        monotonic: true
    processor_apiserver_log_limits_reached:
      enabled: true
      description: Records that were cut or left unparsed at a limit.
      stability: alpha
      unit: "{record}"
      attributes: [limit]
      sum:
        value_type: int
        monotonic: true
