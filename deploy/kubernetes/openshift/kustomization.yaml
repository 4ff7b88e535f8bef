# Fits the DaemonSet of standalone or fleet to OpenShift.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - account.yaml
patches:
  - target: {kind: DaemonSet}
    patch: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: otelcol-apiserver}
      spec:
        template:
          spec:
            serviceAccountName: otelcol-apiserver
            tolerations:
              - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
              - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
            securityContext:
              seLinuxOptions: {type: spc_t} # an ordinary container may not read the host's logs
            containers:
              - name: collector
                env:
                  - {name: APISERVER_LOGS, value: "/var/log/pods/openshift-kube-apiserver_kube-apiserver-*/kube-apiserver/*.log*"}
                  - {name: ETCD_LOGS, value: "/var/log/pods/openshift-etcd_etcd-*/etcd/*.log*"}
                  # termination.log in the same folder repeats the apiserver's own log.
                  - {name: AUDIT_LOGS, value: "/var/log/kubernetes/audit/audit*.log*"}
            volumes:
              - name: audit-logs
                hostPath: {path: /var/log/kube-apiserver, type: Directory}
