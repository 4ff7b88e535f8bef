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
