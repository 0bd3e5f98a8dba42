apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "daytwo.metadata" . | nindent 2 }}
spec:
  # Even a lone replica may go, or the server could never roll the nodes that it runs on.
  maxUnavailable: 1
  # While the database is down no pod is ready, and that must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "daytwo.selector" . | nindent 6 }}
