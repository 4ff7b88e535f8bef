display_name: kube-apiserver Incidents Connector
type: apiserver_incidents
github_project: apiserverlog/apiserverlog

status:
  disable_codecov_badge: true
  class: connector
  stability:
    alpha: [logs_to_logs, logs_to_metrics]

tests:
  config:

telemetry:
  metrics:
    connector_apiserver_incidents_dropped_records:
      enabled: true
      description: Records of incidents that the logs pipeline never took. Each is written to the collector's own log instead.
      stability: alpha
      unit: "{record}"
      sum:
        value_type: int
        monotonic: true
    connector_apiserver_incidents_sent_records:
      enabled: true
      description: Records of incidents that the logs pipeline accepted.
      stability: alpha
      unit: "{record}"
      sum:
        value_type: int
        monotonic: true
    connector_apiserver_incidents_skipped_records:
      enabled: true
      description: Records that were not diagnosed, because they were not parsed or came from too many clusters.
      stability: alpha
      unit: "{record}"
      sum:
        value_type: int
        monotonic: true
