# Adds config/metrics.yaml to the pods that parse: standalone collectors, or a fleet's gateways.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      labelSelector: app.kubernetes.io/component in (collector, gateway)
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --config=/etc/otelcol-apiserver/config/metrics.yaml
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: PROMETHEUS_ENDPOINT, value: "0.0.0.0:9464"}
      - op: add
        path: /spec/template/spec/containers/0/ports/-
        value: {name: metrics, containerPort: 9464}
