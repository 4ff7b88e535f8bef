# The account has no token. It only lets the pods pass the security context constraints, which forbid hostPath otherwise.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: otelcol-apiserver
  namespace: apiserver-log
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: otelcol-apiserver-privileged
  namespace: apiserver-log
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:privileged"}
subjects:
  - {kind: ServiceAccount, name: otelcol-apiserver, namespace: apiserver-log}
