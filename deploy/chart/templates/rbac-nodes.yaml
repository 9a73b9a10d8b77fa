{{- if .Values.rbac.nodes }}
{{- $rules := (.Files.Get "definitions/settings.yaml" | fromYaml).rules }}
{{- include "hostwright.grant" (dict "root" . "purpose" "nodes" "rules" $rules.nodes) }}
{{- end }}
