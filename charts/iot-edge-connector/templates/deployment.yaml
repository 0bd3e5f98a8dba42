{{- $isWeb := eq (toString .Values.env.provider) "web" }}
{{- $port := int .Values.edgeproviderimage.port }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "connector.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "connector.labels" . | nindent 4 }}
spec:
  replicas: 1
  # Two kubelets must never share a node, nor two providers a hub's rate.
  strategy:
    type: Recreate
  selector:
    matchLabels: {{- include "connector.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "connector.labels" . | nindent 8 }}
      annotations:
        kubectl.kubernetes.io/default-container: virtualkubelet
    spec:
      serviceAccountName: {{ include "connector.serviceAccount" . | quote }}
      # A Service named kubelet or daytwo would set their variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        {{- if $isWeb }}
        # It listens on loopback, where no probe reaches. The node's condition ProviderReachable tells how it is.
        - name: edgeprovider
          {{- include "connector.container" (list . .Values.edgeproviderimage) | nindent 10 }}
          args: [edge-provider, --port, {{ quote $port }}]
          env:
            {{- include "connector.hubVariables" . | nindent 12 }}
        {{- end }}
        - name: virtualkubelet
          {{- include "connector.container" (list . .Values.vkimage) | nindent 10 }}
          args:
            - virtual-kubelet
            - --provider
            - {{ .Values.env.provider | quote }}
            - --namespace
            - {{ .Values.env.monitoredNamespace | default "" | quote }}
            - --nodename
            - {{ .Values.env.nodeName | quote }}
            {{- if not .Values.taint.enabled }}
            - --disable-taint
            - "true"
            {{- end }}
            - --os
            - {{ .Values.env.nodeOsType | quote }}
          env:
            - name: KUBELET_PORT
              value: "10250"
            - name: VKUBELET_POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: VKUBELET_OWNER
              value: {{ printf "%s/%s" .Release.Namespace .Release.Name | quote }}
            - name: VKUBELET_TAINT_KEY
              value: {{ .Values.taint.key | quote }}
            - name: VKUBELET_TAINT_VALUE
              value: {{ tpl (.Values.taint.value | default "") . | quote }}
            - name: VKUBELET_TAINT_EFFECT
              value: {{ .Values.taint.effect | quote }}
            {{- if $isWeb }}
            - name: WEB_ENDPOINT_URL
              value: http://127.0.0.1:{{ $port }}
            {{- else }}
            {{- include "connector.hubVariables" . | nindent 12 }}
            {{- end }}
            {{- if .Values.tls.secretName }}
            - name: APISERVER_CERT_LOCATION
              value: /etc/daytwo/tls/tls.crt
            - name: APISERVER_KEY_LOCATION
              value: /etc/daytwo/tls/tls.key
          volumeMounts:
            - { name: tls, mountPath: /etc/daytwo/tls, readOnly: true }
            {{- end }}
          ports:
            - name: kubelet
              containerPort: 10250
          # A probe has no client certificate, so it can only see that the port is open.
          readinessProbe:
            tcpSocket: { port: kubelet }
            periodSeconds: 5
      {{- with .Values.tls.secretName }}
      volumes:
        - name: tls
          secret:
            secretName: {{ quote . }}
      {{- end }}
      nodeSelector: {{- merge (dict "kubernetes.io/os" "linux") .Values.nodeSelector | toYaml | nindent 8 }}
      # A virtual node says that it is Linux too, and may have no taint.
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - { key: type, operator: NotIn, values: [virtual-kubelet] }
      {{- range $name, $value := pick .Values "imagePullSecrets" "priorityClassName" "tolerations" }}
      {{- if $value }}
      {{ $name }}: {{- toYaml $value | nindent 8 }}
      {{- end }}
      {{- end }}
