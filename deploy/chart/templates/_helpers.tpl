{{- define "hostwright.selector" -}}
app.kubernetes.io/name: hostwright
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "hostwright.labels" -}}
{{ include "hostwright.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "hostwright.metadata" -}}
name: {{ .Release.Name | quote }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "hostwright.labels" . | nindent 2 }}
{{- end }}

{{/* Binds `rules` to the manager's account: in `namespace`, or without one in the whole cluster. */}}
{{- define "hostwright.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $name := printf "%s:%s:%s" .root.Release.Namespace .root.Release.Name .purpose }}
{{- range $isBinding := list false true }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}{{ ternary "Binding" "" $isBinding }}
metadata:
  name: {{ $name | quote }}
  {{- with $.namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "hostwright.labels" $.root | nindent 4 }}
{{- if $isBinding }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ $.root.Release.Name | quote }}
    namespace: {{ $.root.Release.Namespace | quote }}
{{- else }}
rules:
  {{- toYaml $.rules | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
