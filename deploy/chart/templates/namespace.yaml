{{- if and .Values.fleet.createNamespace (ne .Values.fleet.namespace .Release.Namespace) }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Values.fleet.namespace | quote }}
  annotations:
    {{- toYaml (.Files.Get "definitions/settings.yaml" | fromYaml).keep | nindent 4 }}
{{- end }}
