{{- if .Values.crds.install }}
{{ .Files.Get "definitions/crds.yaml" }}
{{- end }}
