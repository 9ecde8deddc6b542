apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {team: {{ .Values.team }}}
spec:
  type: ExternalName
  externalName: {{ .Values.version }}.example.com
---
apiVersion: example.com/v1
kind: Widget
metadata:
  name: {{ .Release.Name }}
  labels: {team: {{ .Values.team }}}
spec:
  version: {{ .Values.version }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  settings: {{ .Values.settings }}
