display_name: kube-apiserver Metrics Connector
type: apiserver_metrics
github_project: apiserverlog/apiserverlog

status:
  disable_codecov_badge: true
  class: connector
  stability:
    alpha: [logs_to_metrics]

tests:
  config:
