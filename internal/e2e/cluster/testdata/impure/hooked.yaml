apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-hooked
  annotations:
    helm.sh/hook: post-install,post-upgrade
data:
  value: hooked
