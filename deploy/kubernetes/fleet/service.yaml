apiVersion: v1
kind: Service
metadata:
  name: otelcol-apiserver-gateway
spec:
  clusterIP: None # behind one address, an agent's one connection would reach one gateway
  selector:
    app.kubernetes.io/name: otelcol-apiserver-gateway
  ports:
    - {name: otlp, port: 4317, targetPort: otlp, appProtocol: grpc}
