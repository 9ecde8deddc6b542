apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-revision
data:
  value: r{{ .Release.Revision }}
