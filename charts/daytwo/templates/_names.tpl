{{- define "daytwo.name" -}}
{{ ternary .Release.Name (printf "%s-daytwo" .Release.Name) (contains "daytwo" .Release.Name) | replace "." "-" }}
{{- end }}

{{- define "daytwo.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (include "daytwo.name" .) }}
{{- end }}

{{- define "daytwo.selector" -}}
app.kubernetes.io/name: daytwo
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "daytwo.labels" -}}
{{ include "daytwo.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "daytwo.metadata" -}}
name: {{ include "daytwo.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "daytwo.labels" . | nindent 2 }}
{{- end }}

{{- define "daytwo.scheme" -}}
{{ if .Values.tls.secretName }}https{{ else }}http{{ end }}
{{- end }}
