# file_log with the container operator, and no parsing.
receivers:
  file_log:
    include: ["${env:IN}"]
    start_at: beginning
    include_file_path: true
    operators: [{type: container}]
exporters:
  nop:
service:
  pipelines:
    logs: {receivers: [file_log], exporters: [nop]}
