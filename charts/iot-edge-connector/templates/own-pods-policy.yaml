{{- /* RBAC cannot grant a right on one node's pods alone. This takes back the rest, as NodeRestriction does for a real kubelet. */ -}}
{{- if and .Values.rbac.install (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
{{- $name := printf "%s-own-pods" (include "connector.fullname" .) }}
{{- $user := printf "system:serviceaccount:%s:%s" .Release.Namespace (include "connector.serviceAccount" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "connector.labels" . | nindent 4 }}
spec:
  # A fault in the policy itself must never stop the rest of the cluster's pods.
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - { apiGroups: [""], apiVersions: [v1], resources: [pods, pods/status], operations: [UPDATE, DELETE] }
  matchConditions:
    - name: is-the-virtual-kubelet
      expression: {{ printf "request.userInfo.username == %q" $user | quote }}
  validations:
    - expression: {{ printf "has(oldObject.spec.nodeName) && oldObject.spec.nodeName == %q" (toString .Values.env.nodeName) | quote }}
      message: A virtual kubelet may change only the pods of its own node.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "connector.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
