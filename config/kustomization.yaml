# Lets the manifests in deploy/kubernetes mount these files without a copy of them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: otelcol-apiserver-config
    files: [agent.yaml, gateway.yaml, metrics.yaml, node.yaml, otlp.yaml]
