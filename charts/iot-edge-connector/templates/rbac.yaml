{{- /* A binding of the service account. Without a namespace, the role and the binding are the cluster's. */ -}}
{{- define "connector.binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if not .namespace }}Cluster{{ end }}RoleBinding
metadata:
  name: {{ printf "%s-role-binding" .name | quote }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "connector.labels" .chart | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ if not .namespace }}Cluster{{ end }}Role
  name: {{ .role | default .name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "connector.serviceAccount" .chart }}
    namespace: {{ .chart.Release.Namespace | quote }}
{{- end }}

{{- /* The same, and then the role, whose rules follow. */ -}}
{{- define "connector.role" }}
{{- include "connector.binding" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if not .namespace }}Cluster{{ end }}Role
metadata:
  name: {{ .name | quote }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "connector.labels" .chart | nindent 4 }}
{{- end }}

{{- if .Values.rbac.install }}
{{- $name := include "connector.fullname" . }}
{{- $node := .Values.env.nodeName | quote }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "connector.serviceAccount" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "connector.labels" . | nindent 4 }}

{{- if .Values.rbac.roleRef }}
{{- /* A binding cannot change its role, so its name holds the role's. */ -}}
{{- include "connector.binding" (dict "chart" . "name" (printf "%s-%s" $name .Values.rbac.roleRef) "role" .Values.rbac.roleRef) }}
{{- else }}

{{- include "connector.role" (dict "chart" . "name" (printf "%s-node" $name)) }}
rules:
  - { apiGroups: [""], resources: [nodes], resourceNames: [{{ $node }}], verbs: [get, create, patch] }
  - { apiGroups: [""], resources: [nodes/status], resourceNames: [{{ $node }}], verbs: [patch] }
  # Its uid tells this cluster's deployments from another's.
  - { apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get] }
  - { apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create] }

{{- include "connector.role" (dict "chart" . "name" (printf "%s-lease" $name) "namespace" "kube-node-lease") }}
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $node }}], verbs: [get, create, update] }

{{- include "connector.role" (dict "chart" . "name" (printf "%s-pods" $name) "namespace" .Values.env.monitoredNamespace) }}
rules:
  # It patches a pod to keep it from being evicted while the kubelet is away.
  - { apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch, delete] }
  - { apiGroups: [""], resources: [pods/status], verbs: [patch] }
  - { apiGroups: [""], resources: [configmaps, secrets], verbs: [get] }
  - { apiGroups: [""], resources: [events], verbs: [create] }
{{- end }}
{{- end }}
