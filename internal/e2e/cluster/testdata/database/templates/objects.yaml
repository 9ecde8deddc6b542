apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-auth
stringData:
  password: "{{ .Values.password }}{{ if eq .Chart.Version "2.0.0" }}-salted{{ end }}"
  flags: "{{ join "," .Values.flags }}"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
data:
  level: {{ .Values.level }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels:
    app: db
    version: {{ .Chart.Version }}
spec:
  ports:
    - port: 5432
      nodePort: null
