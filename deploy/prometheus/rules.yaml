# Alerts on the metrics of config/metrics.yaml. docs/incidents.md and docs/metrics.md describe them.
groups:
  # One alert for each kind of incident. The connector has already asked for more than noise, so none has a "for".
  - name: apiserver-incidents
    rules:
      # last_over_time keeps a failed scrape from ending an alert.
      - record: kind:apiserver_incidents_open:last3m
        expr: last_over_time(apiserver_incidents_open[3m])

      - alert: ApiserverClientOverload
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="client.overload"} > 0
        labels: {severity: critical}
        annotations:
          summary: One client is overloading the apiserver.
          next_step: Make the culprit use an informer, a selector or paging. Meanwhile apply the FlowSchema in the record, or scale the client down.
          description: &find_it >-
            The log record apiserver.incident.started with apiserver.incident.kind={{ $labels.apiserver_incident_kind }}
            says what broke, who caused it and who suffered. The collector's own log has its summary, under "Incident started".
      - alert: ApiserverThrottling
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="apf.throttling"} > 0
        labels: {severity: warning}
        annotations:
          summary: Priority and fairness is rejecting or queueing requests.
          next_step: Give the heaviest client a priority level of its own, and make it call less.
          description: *find_it
      - alert: ApiserverClientRetryLoop
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="client.retry_loop"} > 0
        labels: {severity: warning}
        annotations:
          summary: A client repeats a refused call many times a second.
          next_step: Grant the missing permission or correct the request, and make the client back off.
          description: *find_it
      - alert: ApiserverAuthenticationFailing
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="authentication.failing"} > 0
        labels: {severity: warning}
        annotations:
          summary: Clients cannot authenticate.
          next_step: Renew the token or certificate, or repair the issuer or the authentication webhook.
          description: *find_it
      - alert: ApiserverClockSkew
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="clock.skew"} > 0
        labels: {severity: warning}
        annotations:
          summary: Clocks in the cluster disagree.
          next_step: Repair time synchronisation on the control-plane nodes and on the issuer of the credentials.
          description: *find_it
      - alert: ApiserverEtcdDiskSlow
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="etcd.disk"} > 0
        labels: {severity: critical}
        annotations:
          summary: etcd's disk is slow.
          next_step: Test the disk with fio, look for other writers on it, and give etcd a disk of its own.
          description: *find_it
      - alert: ApiserverEtcdNetwork
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="etcd.network"} > 0
        labels: {severity: critical}
        annotations:
          summary: The network to etcd, or between its members, is slow or broken.
          next_step: Check that each member runs, and the round trips and packet loss to it.
          description: *find_it
      - alert: ApiserverEtcdLeaderLost
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="etcd.leader"} > 0
        labels: {severity: warning}
        annotations:
          summary: etcd has lost its leader.
          next_step: See whether the member that was leader was killed, starved of CPU, cut off or waiting for its disk.
          description: *find_it
      - alert: ApiserverEtcdQuotaExceeded
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="etcd.quota"} > 0
        labels: {severity: critical}
        annotations:
          summary: etcd is out of space, and refuses writes.
          next_step: Delete what fills it, compact, defragment each member, and run etcdctl alarm disarm.
          description: *find_it
      - alert: ApiserverEtcdUnreachable
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="etcd.unreachable"} > 0
        labels: {severity: critical}
        annotations:
          summary: The apiserver cannot reach etcd, or one of its members.
          next_step: Check that etcd runs, and that its certificates are valid.
          description: *find_it
      - alert: ApiserverWaitingOnEtcd
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="etcd.slow"} > 0
        labels: {severity: warning}
        annotations:
          summary: Requests wait on etcd, and the logs do not show why.
          next_step: Read the log of every etcd member for this time, and check its disk, CPU and database size.
          description: *find_it
      - alert: ApiserverDatastoreSlow
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="datastore.slow"} > 0
        labels: {severity: critical}
        annotations:
          summary: The database behind kine is slow or failing.
          next_step: Check the database, its disk and its compaction.
          description: *find_it
      - alert: ApiserverWebhookSlow
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="webhook.slow"} > 0
        labels: {severity: warning}
        annotations:
          summary: An admission webhook is holding up writes.
          next_step: Scale the webhook. Meanwhile narrow its rules and cut its timeoutSeconds.
          description: *find_it
      - alert: ApiserverWebhookFailing
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="webhook.failing"} > 0
        labels: {severity: critical}
        annotations:
          summary: A webhook cannot be called.
          next_step: Repair the webhook's service, or delete its configuration if it is gone for good.
          description: *find_it
      - alert: ApiserverAPIServiceUnavailable
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="apiservice.unavailable"} > 0
        labels: {severity: warning}
        annotations:
          summary: An aggregated API does not answer.
          next_step: Find it with kubectl get apiservices. Repair its service, or delete the APIService.
          description: *find_it
      - alert: ApiserverEgressFailing
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="egress.failing"} > 0
        labels: {severity: critical}
        annotations:
          summary: The apiserver cannot reach the cluster's network.
          next_step: Check the konnectivity server and its agents, or the route from the control plane to the pods.
          description: *find_it
      - alert: ApiserverEncryptionFailing
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="encryption.failing"} > 0
        labels: {severity: critical}
        annotations:
          summary: The apiserver cannot encrypt or decrypt stored objects.
          next_step: Check the KMS plugin, and that the encryption configuration still lists every key in use.
          description: *find_it
      - alert: ApiserverWatchCacheUnready
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="watch_cache.unready"} > 0
        labels: {severity: warning}
        annotations:
          summary: The watch cache of a resource keeps resetting.
          next_step: Find what resets it in the errors of that resource, such as an object that cannot be decoded.
          description: *find_it
      - alert: ApiserverEvictionBlocked
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="eviction.blocked"} > 0
        labels: {severity: warning}
        annotations:
          summary: A disruption budget has blocked an eviction for minutes.
          next_step: Look at the budget with kubectl get pdb -A, and at why its pods are not ready.
          description: *find_it
      - alert: ApiserverAuditLoss
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="audit.loss"} > 0
        labels: {severity: warning}
        annotations:
          summary: The apiserver is losing audit events.
          next_step: Free the audit log's disk, or repair the audit webhook.
          description: *find_it
      - alert: ApiserverFailed
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="server.failed"} > 0
        labels: {severity: critical}
        annotations:
          summary: An apiserver has exited, was killed, or keeps restarting.
          next_step: Correct the flag, file or dependency that the record names. For a kill, look for OOMKilled in kubectl describe pod.
          description: *find_it
      - alert: ApiserverUnexplainedTrouble
        expr: kind:apiserver_incidents_open:last3m{apiserver_incident_kind="unexplained"} > 0
        labels: {severity: warning}
        annotations:
          summary: Many requests are slow or fail, and the logs do not show why.
          next_step: Check the apiserver's CPU and memory, and collect the log that the record asks for.
          description: *find_it

  # These count events, and need no diagnosis.
  - name: apiserver-log
    rules:
      # A counter appears with its first event, which increase() would miss. So each of these is
      # the growth over five minutes, or the whole value if the series is new or has restarted.
      # last_over_time keeps a failed scrape from making an old series look new.
      - record: webhook:apiserver_log_failed_open:increase5m
        expr: |
          sum without (event_name, error_type) (
            apiserver_log_webhook_failures_total{event_name="apiserver.webhook.failed_open"}
              - last_over_time(apiserver_log_webhook_failures_total[2m] offset 5m) >= 0
            or apiserver_log_webhook_failures_total{event_name="apiserver.webhook.failed_open"}
          )
      - record: instance:apiserver_log_authentication_failures:increase5m
        expr: |
          sum without (event_name) (
            apiserver_log_events_total{event_name="apiserver.authentication.failed"}
              - last_over_time(apiserver_log_events_total[2m] offset 5m) >= 0
            or apiserver_log_events_total{event_name="apiserver.authentication.failed"}
          )
      - record: cause:apiserver_log_slow_requests:increase5m
        expr: |
          apiserver_log_slow_requests_duration_seconds_count
            - last_over_time(apiserver_log_slow_requests_duration_seconds_count[2m] offset 5m) >= 0
          or apiserver_log_slow_requests_duration_seconds_count
      - record: cause:apiserver_log_slow_blocks:increase5m
        expr: |
          apiserver_log_slow_blocks_duration_seconds_count
            - last_over_time(apiserver_log_slow_blocks_duration_seconds_count[2m] offset 5m) >= 0
          or apiserver_log_slow_blocks_duration_seconds_count

      - alert: ApiserverWebhookFailingOpen
        expr: webhook:apiserver_log_failed_open:increase5m > 0
        labels:
          severity: warning
        annotations:
          summary: Requests are being admitted without webhook {{ $labels.apiserver_webhook_name }}.
          description: "Failed calls in 5 minutes: {{ $value }}. Search the logs for the event apiserver.webhook.failed_open."
      - alert: ApiserverEtcdSlow
        # The two count the same requests, so take the larger and never the sum.
        expr: |
          (
            cause:apiserver_log_slow_requests:increase5m{apiserver_cause="etcd"} > cause:apiserver_log_slow_blocks:increase5m
            or cause:apiserver_log_slow_blocks:increase5m{apiserver_cause="etcd"}
            or cause:apiserver_log_slow_requests:increase5m{apiserver_cause="etcd"}
          ) >= 10
        labels:
          severity: warning
        annotations:
          summary: Requests are waiting for etcd.
          description: "Slow requests in 5 minutes: {{ $value }}. Search the traces for apiserver.cause=etcd."
      - alert: ApiserverAuthenticationFailures
        expr: instance:apiserver_log_authentication_failures:increase5m >= 20
        labels:
          severity: warning
        annotations:
          summary: The apiserver is refusing credentials.
          description: "Failures in 5 minutes: {{ $value }}. Search the logs for the event apiserver.authentication.failed."

  # These watch the collector, whose own metrics are on port 8888. While it reads nothing, the alerts above clear or stay silent.
  - name: apiserver-collector
    rules:
      - alert: ApiserverLogCollectorProblem
        expr: last_over_time(otelcol_receiver_apiserver_log_problem[3m]) == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The collector of the apiserver's logs has the problem {{ $labels.problem }}, so incidents may go unseen.
          next_step: Read the warning in the collector's own log. If the problem is stuck, check the backend.
      - alert: ApiserverLogLost
        # This counter too appears with its first event.
        expr: |
          (
            otelcol_receiver_apiserver_log_lost_bytes
              - last_over_time(otelcol_receiver_apiserver_log_lost_bytes[2m] offset 5m) >= 0
            or otelcol_receiver_apiserver_log_lost_bytes
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: Logs were removed or truncated before the collector had read them.
          next_step: Check that the backend keeps up and that the globs match rotated files, or keep more rotated files.
          description: "Bytes lost in 5 minutes: {{ $value }}."
