apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "hostwright.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "hostwright.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "hostwright.labels" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .Release.Name | quote }}
      enableServiceLinks: false
      # On SIGTERM the manager finishes the requests under way, each of which may take 30 s.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: manager
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --kubernetes
            - {{ printf "--namespace=%s" .Values.fleet.namespace | quote }}
            - {{ printf "--metrics-address=%s:%v" .Values.metrics.host .Values.metrics.port | quote }}
            - --log-level={{ .Values.logLevel }}
            {{- if .Values.autoscaler.secret }}
            - {{ printf "--autoscaler-secret=%s" .Values.autoscaler.secret | quote }}
            - {{ printf "--autoscaler-address=%s:%v" .Values.autoscaler.host .Values.autoscaler.port | quote }}
            {{- end }}
            {{- range $name, $value := omit .Values.source "url" }}
            {{- if $value }}
            {{- $_ := required (printf "source.%s needs a source.url" $name) $.Values.source.url }}
            - {{ printf "--%s=%s" (kebabcase $name) $value | quote }}
            {{- end }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
            {{- with .Values.source.url }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - { name: metrics, containerPort: {{ .Values.metrics.port }} }
            {{- if .Values.autoscaler.secret }}
            - { name: autoscaler, containerPort: {{ .Values.autoscaler.port }} }
            {{- end }}
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: git-cache, mountPath: /var/lib/hostwright }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: git-cache, emptyDir: {} }
        # In memory, since a Git key lies here while it is in use.
        - { name: tmp, emptyDir: { medium: Memory } }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "hostwright.selector" . | nindent 14 }}
      {{- range $name, $value := pick .Values "affinity" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- if $value }}
      {{ $name }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "hostwright.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "hostwright.selector" . | nindent 6 }}
