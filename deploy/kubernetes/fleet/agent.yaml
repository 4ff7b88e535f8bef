# Turns the standalone collector into an agent.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: otelcol-apiserver
  labels:
    app.kubernetes.io/component: agent
spec:
  template:
    spec:
      containers:
        - name: collector
          args: [--config=/etc/otelcol-apiserver/config/agent.yaml]
          envFrom: []
          env:
            - {name: GATEWAY_ENDPOINT, value: "dns:///otelcol-apiserver-gateway:4317"}
          volumeMounts:
            - {name: tls, mountPath: /etc/otelcol-apiserver/tls, readOnly: true}
            - {name: token, mountPath: /etc/otelcol-apiserver/token, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: otelcol-apiserver-tls
            items: [{key: ca.crt, path: ca.crt}] # not the gateways' key
        - name: token
          secret: {secretName: otelcol-apiserver-token}
