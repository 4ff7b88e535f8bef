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
