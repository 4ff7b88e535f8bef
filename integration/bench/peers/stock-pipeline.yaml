# The best pipeline of stock components that we could write. It does less than ours: no spans, types or events.
receivers:
  file_log:
    include: ["${env:IN}"]
    start_at: beginning
    include_file_path: true
    operators:
      - {type: container}
      - type: recombine
        combine_field: body
        is_first_entry: body matches "^[IWEF]\\d{4} "
        force_flush_period: 5s
      - type: regex_parser
        regex: '(?s)^(?P<sev>[IWEF])(?P<ts>\d{4} \d\d:\d\d:\d\d\.\d{6})\s+(?P<tid>\d+) (?P<file>[^: ]+):(?P<line>\d+)\] (?P<msg>.*)$$'
        on_error: send_quiet
        severity: {parse_from: attributes.sev, overwrite_text: true, mapping: {info: I, warn: W, error: E, fatal: F}}
        timestamp: {parse_from: attributes.ts, layout_type: gotime, layout: '0102 15:04:05.000000', location: UTC}
      - type: router
        routes:
          - {expr: 'attributes.msg == nil', output: done}
          - {expr: 'attributes.msg startsWith "\""', output: structured}
          - {expr: 'attributes.msg startsWith "Trace["', output: trace}
        default: tidy
      - id: structured
        type: regex_parser
        parse_from: attributes.msg
        regex: '(?s)^"(?P<msg>(?:[^"\\]|\\.)*)" ?(?P<kv>.*)$$'
      - {type: key_value_parser, if: 'attributes.kv != nil && attributes.kv != ""', parse_from: attributes.kv}
      - {type: remove, field: attributes.kv, output: tidy}
      - id: trace
        type: regex_parser
        parse_from: attributes.msg
        regex: '^Trace\[(?P<trace_id>\d+)\]: "(?P<op>[^"]*)" ?(?P<fields>.*?) ?\((?P<start>\d\d-\w{3}-\d{4} [\d:.]+)\) \(total time: (?P<total_ms>\d+)ms\)'
      - {type: regex_replace, field: attributes.fields, regex: ',([A-Za-z][\w-]*):', replace_with: '|$$1:'}
      - {id: tracekv, type: key_value_parser, if: 'attributes.fields != ""', parse_from: attributes.fields, delimiter: ':', pair_delimiter: '|'}
      - {id: tidy, type: move, from: attributes.msg, to: body}
      - {id: rm1, type: remove, field: attributes.sev}
      - {id: rm2, type: remove, field: attributes.ts}
      - {id: done, type: noop}
exporters:
  nop:
service:
  pipelines:
    logs: {receivers: [file_log], processors: [], exporters: [nop]}
