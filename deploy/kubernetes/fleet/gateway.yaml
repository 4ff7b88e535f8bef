apiVersion: apps/v1
kind: Deployment
metadata:
  name: otelcol-apiserver-gateway
  labels:
    app.kubernetes.io/name: otelcol-apiserver-gateway
    app.kubernetes.io/component: gateway
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: otelcol-apiserver-gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/name: otelcol-apiserver-gateway
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: otelcol-apiserver-gateway
      containers:
        - name: collector
          image: otelcol-apiserver:local
          args: [--config=/etc/otelcol-apiserver/config/gateway.yaml]
          envFrom:
            - configMapRef: {name: otelcol-apiserver-backend}
            - secretRef: {name: otelcol-apiserver-credentials, optional: true} # for OTLP_HEADERS
          env:
            - {name: GOMEMLIMIT, value: 600MiB} # below the 60% at which memory_limiter refuses
            - {name: GATEWAY_LISTEN, value: "0.0.0.0:4317"}
            - {name: HEALTH_ENDPOINT, value: "0.0.0.0:13133"}
            - {name: METRICS_HOST, value: 0.0.0.0}
          ports:
            - {name: otlp, containerPort: 4317}
            - {name: health, containerPort: 13133}
            - {name: telemetry, containerPort: 8888}
          readinessProbe:
            httpGet: {path: /, port: health}
          livenessProbe:
            httpGet: {path: /, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {cpu: "2", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/otelcol-apiserver/config, readOnly: true}
            - {name: tls, mountPath: /etc/otelcol-apiserver/tls, readOnly: true}
            - {name: token, mountPath: /etc/otelcol-apiserver/token, readOnly: true}
      volumes:
        - name: config
          configMap: {name: otelcol-apiserver-config}
        - name: tls
          secret: {secretName: otelcol-apiserver-tls}
        - name: token
          secret: {secretName: otelcol-apiserver-token}
