# Fits the DaemonSet of standalone or fleet to RKE2, which writes an audit log once it is given an audit-policy-file.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: DaemonSet}
    patch: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: otelcol-apiserver}
      spec:
        template:
          spec:
            nodeSelector:
              node-role.kubernetes.io/control-plane: "true"
            tolerations:
              - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
              - {key: node-role.kubernetes.io/etcd, operator: Exists, effect: NoExecute}
              - {key: CriticalAddonsOnly, operator: Exists, effect: NoExecute}
            volumes:
              - name: audit-logs
                hostPath: {path: /var/lib/rancher/rke2/server/logs}
