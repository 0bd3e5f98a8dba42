{{- $hasDatabase := .Values.database.secretName }}
{{- $scheme := include "daytwo.scheme" . }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "daytwo.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if $hasDatabase }}
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    {{- else }}
    # The old pod has to let go of the volume first.
    type: Recreate
    {{- end }}
  selector:
    matchLabels: {{- include "daytwo.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "daytwo.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "daytwo.serviceAccount" . | quote }}
      # The server signs in to clusters through IAM. IRSA and Pod Identity mount tokens of their own.
      automountServiceAccountToken: false
      # A Service named daytwo would set DAYTWO_* variables.
      enableServiceLinks: false
      # The pause below, the server's 25 seconds, and some to spare.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        # Otherwise each mount would open the key file to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: daytwo
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --host=0.0.0.0
            - --port=8080
            {{- if .Values.tls.secretName }}
            - --tls-cert=/etc/daytwo/tls/tls.crt
            - --tls-key=/etc/daytwo/tls/tls.key
            {{- end }}
          env:
            - name: HOME
              value: /home/node
            - name: DAYTWO_HOME
              value: /var/lib/daytwo
            {{- range $name, $from := dict "DAYTWO_DATABASE_URL" .Values.database "DAYTWO_KEY" .Values.encryption }}
            {{- if $from.secretName }}
            - name: {{ $name }}
              valueFrom:
                secretKeyRef:
                  name: {{ $from.secretName | quote }}
                  key: {{ $from.secretKey | quote }}
            {{- end }}
            {{- end }}
            {{- range $name, $value := dict
              "AWS_REGION" .Values.region
              "DAYTWO_CHART_REPOSITORIES" (join "," .Values.chartRepositories)
              "DAYTWO_EXPIRY" .Values.expiry
              "DAYTWO_RATE_LIMIT" (int .Values.rateLimit)
              "DAYTWO_SOURCE_ADDRESS" .Values.sourceAddress
            }}
            {{- if $value }}
            - name: {{ $name }}
              value: {{ $value | quote }}
            {{- end }}
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: api
              containerPort: 8080
          # Five minutes, for migrations and for a database that is late.
          startupProbe:
            httpGet: { path: /healthz, port: api, scheme: {{ upper $scheme }} }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          # A large forecast keeps the process busy for seconds, which is no reason to kill it.
          livenessProbe:
            httpGet: { path: /healthz, port: api, scheme: {{ upper $scheme }} }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: api, scheme: {{ upper $scheme }} }
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Requests still arrive until the Service has dropped the pod.
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources: {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/daytwo }
            - { name: home, mountPath: /home/node }
            - { name: tmp, mountPath: /tmp }
            {{- if .Values.tls.secretName }}
            - { name: tls, mountPath: /etc/daytwo/tls, readOnly: true }
            {{- end }}
            {{- with .Values.volumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        {{- if $hasDatabase }}
        - { name: data, emptyDir: {} }
        {{- else }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Values.persistence.existingClaim | default (include "daytwo.name" .) | quote }}
        {{- end }}
        - { name: home, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        {{- with .Values.tls.secretName }}
        - name: tls
          secret:
            secretName: {{ quote . }}
        {{- end }}
        {{- with .Values.volumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      # A preference only: a replica on a shared node is better than one that is Pending.
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "daytwo.selector" $ | nindent 14 }}
          matchLabelKeys: [pod-template-hash]
        {{- end }}
      {{- range $name, $value := pick .Values "affinity" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- if $value }}
      {{ $name }}: {{- toYaml $value | nindent 8 }}
      {{- end }}
      {{- end }}
