{{- define "connector.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "connector.fullname" -}}
{{ printf "%s-%s" .Release.Name (include "connector.name" .) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "connector.serviceAccount" -}}
{{- if .Values.rbac.install -}}
{{ include "connector.fullname" . }}-service-account
{{- else -}}
{{ .Values.rbac.serviceAccountName | default "default" }}
{{- end }}
{{- end }}

{{- /* A Deployment's selector cannot change, so this is the one that Microsoft's chart had. */ -}}
{{- define "connector.selector" -}}
app: {{ include "connector.name" . | quote }}
release: {{ .Release.Name | quote }}
{{- end }}

{{- define "connector.labels" -}}
{{ include "connector.selector" . }}
app.kubernetes.io/name: {{ include "connector.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- /* What both containers have. It takes the chart's context and the image's values. */ -}}
{{- define "connector.container" -}}
{{- $image := index . 1 -}}
image: {{ printf "%s:%s" $image.repository ($image.tag | default (index . 0).Chart.AppVersion) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
resources: {{- pick $image "requests" "limits" | toYaml | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}

{{- define "connector.hubVariables" -}}
- name: HUB_CONNECTION_STRING
  valueFrom:
    secretKeyRef:
      name: {{ .Values.edgeproviderimage.secretsStoreName | quote }}
      key: {{ .Values.edgeproviderimage.secretKey | quote }}
- name: HUB_OPERATIONS_PER_MINUTE
  value: {{ int .Values.env.hubOperationsPerMinute | quote }}
{{- with .Values.env.edgeRuntimeTag }}
- name: EDGE_RUNTIME_TAG
  value: {{ quote . }}
{{- end }}
{{- end }}
