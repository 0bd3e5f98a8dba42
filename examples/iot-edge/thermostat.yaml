# One module, on every device of building b43. Its ConfigMap has the container's name.
apiVersion: v1
kind: ConfigMap
metadata:
  name: thermostat
data:
  createOptions: |
    { "HostConfig": { "PortBindings": { "8080/tcp": [{ "HostPort": "8080" }] } } }
  desiredProperties: |
    { "SendInterval": 30 }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: thermostat
spec:
  # One pod is one deployment, however many devices it reaches.
  replicas: 1
  selector:
    matchLabels:
      app: thermostat
  template:
    metadata:
      labels:
        app: thermostat
      annotations:
        isEdgeDeployment: "true"
        targetCondition: tags.building='b43'
        priority: "15"
    spec:
      containers:
        - name: thermostat
          image: mcr.microsoft.com/azureiotedge-simulated-temperature-sensor:1.5
      nodeSelector:
        type: virtual-kubelet
      tolerations:
        - key: virtual-kubelet.io/provider
          operator: Equal
          value: iotedge
          effect: NoSchedule
