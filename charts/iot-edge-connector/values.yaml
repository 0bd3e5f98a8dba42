# The container that talks to IoT Hub.
edgeproviderimage:
  # No image is published: build daytwo's Dockerfile, and name where you pushed it, here and in vkimage.
  repository: daytwo
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # On the pod's loopback.
  port: 5000
  # An existing Secret, and its key that holds the hub's connection string.
  secretsStoreName: my-secrets
  secretKey: hub0-cs
  requests:
    cpu: 50m
    memory: 120Mi
  limits:
    cpu: 500m
    memory: 250Mi

# The container that is the node's kubelet.
vkimage:
  repository: daytwo
  tag: ""
  pullPolicy: IfNotPresent
  requests:
    cpu: 50m
    memory: 120Mi
  limits:
    cpu: 500m
    memory: 250Mi

env:
  # Required. One for each hub.
  nodeName: iot-edge-connector-hub0
  # Required. With iotedge, the kubelet talks to the hub itself, and is the only container.
  provider: web
  nodeOsType: Linux
  # Empty means all. Naming one also confines the right to read Secrets to it.
  monitoredNamespace: ""
  # A hub allows 20 for each unit. Give fewer if something else manages its deployments too.
  hubOperationsPerMinute: 20
  # The tag of edgeAgent's and edgeHub's images. Default: 1.6.
  edgeRuntimeTag: ""

taint:
  enabled: true
  key: virtual-kubelet.io/provider
  # It may be a template, such as "{{ .Release.Name }}".
  value: iotedge
  effect: NoSchedule

rbac:
  install: true
  # An existing ClusterRole to bind in place of the chart's own roles.
  roleRef: ""
  # Without rbac.install, the existing service account to run as. Default: the namespace's own.
  serviceAccountName: ""

# An existing kubernetes.io/tls Secret for the kubelet's API. Without it, the kubelet signs a certificate itself.
tls:
  secretName: ""

nameOverride: ""

# These are added to the pod as they are.
imagePullSecrets: []
nodeSelector: {}
tolerations: []
priorityClassName: ""
