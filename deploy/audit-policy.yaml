# An audit policy that gives the diagnosis and the metrics all that they use, with one event for most requests
# and no object's body. Start kube-apiserver with:
#
#   --audit-policy-file=/etc/kubernetes/audit-policy.yaml
#   --audit-log-path=/var/log/kubernetes/audit/audit.log
#   --audit-log-maxsize=100 --audit-log-maxbackup=10
#
# The first rule that matches a request decides.
apiVersion: audit.k8s.io/v1
kind: Policy

# A request's last event repeats all that this stage says, so leaving it out halves the log.
# Do not add ResponseStarted here: a request whose credentials are refused (401) has no other stage.
omitStages: [RequestReceived]

rules:
  # Health checks come every second or so, and fail by design while a server starts. The diagnosis ignores them.
  - level: None
    nonResourceURLs: [/healthz*, /livez*, /readyz*]

  # A watch is logged once, when it ends. The group leaves a 401 to the rules below, which keep its one stage.
  # An exec or a port-forward is no watch, and is logged as soon as it starts.
  - level: Metadata
    verbs: [watch]
    userGroups: [system:authenticated]
    omitStages: [ResponseStarted]

  # The bodies of these hold credentials, or often do. This rule keeps them out whatever you add below it.
  - level: Metadata
    resources:
      - group: ""
        resources: [secrets, configmaps, serviceaccounts/token]
      - group: authentication.k8s.io
        resources: [tokenreviews]

  # Put rules that log bodies (the levels Request and RequestResponse) here.

  # Metadata has the user, the status, the times, and the annotations that name a webhook which failed open.
  # Do not leave out reads or lease renewals, as many policies do. A list storm is all reads, a client's calm rate
  # is what shows that it has surged, and lease renewals are the steady writes that show a slow etcd first.
  # To save on what is sent and stored, set the processor's `routine_requests: count` instead.
  - level: Metadata
