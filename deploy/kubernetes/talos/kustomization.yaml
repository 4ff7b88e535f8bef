# Fits the DaemonSet of standalone or fleet to Talos, where etcd is no pod and its log is not followed.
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
            containers:
              - name: collector
                securityContext:
                  # Only root may read the pods' logs, and only user 65534 the audit log.
                  capabilities: {add: [DAC_READ_SEARCH]}
            volumes:
              - name: audit-logs
                # The folder must stay the apiserver's, so the kubelet may not create it.
                hostPath: {path: /var/log/audit/kube, type: Directory}
