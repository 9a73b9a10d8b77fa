{{- if .Values.autoscaler.secret }}
apiVersion: v1
kind: Service
metadata:
  name: {{ printf "%s-autoscaler" .Release.Name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "hostwright.labels" . | nindent 4 }}
spec:
  # Any replica can answer.
  selector:
    {{- include "hostwright.selector" . | nindent 4 }}
  ports:
    - { name: autoscaler, port: {{ .Values.autoscaler.port }}, targetPort: autoscaler }
{{- end }}
