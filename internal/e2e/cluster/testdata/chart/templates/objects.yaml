{{- if not .Values.open }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-auth
stringData:
  password: {{ .Values.password | default "from-the-chart" }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-bare
  {{- with .Values.team }}
  annotations:
    team: {{ . }}
  {{- end }}
data:
  value: {{ .Values.bare | default "bare" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-spelled
  namespace: {{ .Release.Namespace }}
data:
  value: spelled
