{{- $old := lookup "v1" "Secret" .Release.Namespace (print .Release.Name "-looked-up") }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-looked-up
data:
  password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 16 | b64enc }}{{ end }}
