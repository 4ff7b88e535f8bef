apiVersion: v1
kind: Namespace
metadata:
  name: apiserver-log
  labels:
    pod-security.kubernetes.io/enforce: privileged # no stricter level allows hostPath
