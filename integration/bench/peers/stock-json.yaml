# The stock pipeline for JSON logs and audit logs.
receivers:
  file_log:
    include: ["${env:IN}"]
    start_at: beginning
    include_file_path: true
    operators:
      - {type: container}
      - {type: json_parser, on_error: send_quiet}
exporters:
  nop:
service:
  pipelines:
    logs: {receivers: [file_log], exporters: [nop]}
