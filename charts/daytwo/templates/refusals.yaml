{{- /* What the schema cannot say, or not in words that help. */ -}}
{{- with .Values }}
{{- if not .image.repository }}
{{- fail "No image of daytwo is published. Build the Dockerfile, push it, and set image.repository." }}
{{- end }}
{{- if and (gt (int .replicas) 1) (not .database.secretName) }}
{{- fail "Several replicas need PostgreSQL, since SQLite serves only one. Set database.secretName, or replicas to 1." }}
{{- end }}
{{- if and .database.secretName (not .encryption.secretName) }}
{{- fail "With PostgreSQL every pod needs the same key. Set encryption.secretName to a Secret with at least 32 random characters." }}
{{- end }}
{{- if and (not .serviceAccount.create) (not .serviceAccount.name) }}
{{- fail "Set serviceAccount.name to the existing service account, or let the chart create one." }}
{{- end }}
{{- if and (not .serviceAccount.create) (or .serviceAccount.roleArn .serviceAccount.annotations) }}
{{- fail "The chart does not annotate a service account that it has not created. Annotate it yourself, and leave out serviceAccount.roleArn and serviceAccount.annotations." }}
{{- end }}
{{- $instead := dict "DAYTWO_DATABASE_URL" "database.secretName" "DAYTWO_KEY" "encryption.secretName" "DAYTWO_HOME" "persistence" }}
{{- range .env }}
{{- if hasKey $instead .name }}
{{- fail (printf "Leave %s out of env, and use %s." .name (get $instead .name)) }}
{{- end }}
{{- if and .value (has .name (list "AWS_SECRET_ACCESS_KEY" "AWS_SESSION_TOKEN" "PGPASSWORD")) }}
{{- fail (printf "Helm stores values in the clear. Give %s by valueFrom.secretKeyRef." .name) }}
{{- end }}
{{- end }}
{{- end }}
