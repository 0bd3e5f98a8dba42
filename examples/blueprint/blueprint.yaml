# Version v1 has only manifests. v2 adds a chart, for which the sandbox needs --kubernetes real.
apiVersion: infra.k8smgmt.io/v3
kind: Blueprint
metadata:
  name: platform
spec:
  version: v1
  base:
    name: minimal
  customAddons:
    - name: gateway
      version: v1
---
apiVersion: infra.k8smgmt.io/v3
kind: Blueprint
metadata:
  name: platform
spec:
  version: v2
  base:
    name: platform
    version: v1
  customAddons:
    - name: agent
      version: v1
      dependsOn: [gateway]
---
apiVersion: infra.k8smgmt.io/v3
kind: Addon
metadata:
  name: gateway
spec:
  version: v1
  namespace: platform
  artifact:
    type: Yaml
    artifact:
      paths:
        - name: file://gateway.yaml
---
apiVersion: infra.k8smgmt.io/v3
kind: Addon
metadata:
  name: agent
spec:
  version: v1
  namespace: platform
  artifact:
    type: Helm
    artifact:
      chartPath:
        name: file://agent
      valuesPaths:
        - name: file://agent-values.yaml
    options:
      timeout: 10m
