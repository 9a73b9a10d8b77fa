{{- if .Values.rbac.bootstrapTokens }}
{{- range $namespace, $rules := (.Files.Get "definitions/settings.yaml" | fromYaml).rules.bootstrapTokens }}
{{- include "hostwright.grant" (dict "root" $ "purpose" "bootstrap-tokens" "namespace" $namespace "rules" $rules) }}
{{- end }}
{{- end }}
