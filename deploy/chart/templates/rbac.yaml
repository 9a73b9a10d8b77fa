{{- $rules := (.Files.Get "definitions/settings.yaml" | fromYaml).rules }}
{{- $fleet := .Values.fleet.namespace }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "hostwright.metadata" . | nindent 2 }}
{{- include "hostwright.grant" (dict "root" . "purpose" "fleet" "namespace" $fleet "rules" $rules.fleet) }}
{{- include "hostwright.grant" (dict "root" . "purpose" "crds" "rules" $rules.crds) }}
{{- if .Values.rbac.outliveNamespace }}
{{- $namespace := dict "apiGroups" (list "") "resources" (list "namespaces") "resourceNames" (list $fleet) "verbs" (list "get") }}
{{- include "hostwright.grant" (dict "root" . "purpose" "finalizers" "rules" (append $rules.finalizers $namespace)) }}
{{- end }}
