image:
  # Required. No image is published: build the Dockerfile, and name where you pushed it.
  repository: ""
  # Default: the chart's appVersion. A digest may follow, as in 0.1.0@sha256:…
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# More than one needs a database.
replicas: 1

# An existing Secret with a PostgreSQL URL. Without it, the server keeps SQLite on a persistent volume.
database:
  secretName: ""
  secretKey: url

# An existing Secret with at least 32 random characters, which encrypt what the server stores. A database needs it.
# Without it, the server makes a key on the persistent volume.
encryption:
  secretName: ""
  secretKey: key

# Only for SQLite. The claim outlives `helm uninstall`.
persistence:
  existingClaim: ""
  storageClass: ""
  size: 5Gi

# The server's AWS identity. For IRSA, set roleArn. For EKS Pod Identity, associate a role with this account's name.
serviceAccount:
  create: true
  # Default: the Deployment's name.
  name: ""
  roleArn: ""
  annotations: {}

# The region for files that give none.
region: ""
# Reap a taskset that has made no progress for this long. Default 5h.
expiry: ""
# Requests a minute, for each token and replica.
rateLimit: 1200
# URL prefixes that submitted files may pull charts from.
chartRepositories: []
# The public address that the server comes from, to check new endpoint ranges against.
sourceAddress: ""

# An existing kubernetes.io/tls Secret, for the server to speak HTTPS itself.
tls:
  secretName: ""

service:
  type: ClusterIP
  port: 8080
  annotations: {}

# There is an Ingress if it has a host.
ingress:
  host: ""
  className: ""
  tlsSecretName: ""
  annotations: {}

resources:
  requests:
    cpu: 250m
    memory: 512Mi
  limits:
    # Up to 512 MiB of it is for the process that reads large files.
    memory: 1536Mi

# These are added to the pod as they are, for instance for git's and ssh's configuration.
env: []
volumes: []
volumeMounts: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
