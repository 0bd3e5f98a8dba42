# cluster.yaml, with the blueprint of blueprint.yaml on the group `system`.
apiVersion: infra.k8smgmt.io/v3
kind: Cluster
metadata:
  name: shop
spec:
  type: aws-eks
  blueprintConfig:
    name: platform
    version: v1
  systemComponentsPlacement:
    nodeSelector:
      role: system
    tolerations:
      - { key: dedicated, value: system, effect: NoSchedule }
  config:
    metadata:
      region: us-west-2
      version: "1.33"
    managedNodeGroups:
      - name: web
        desiredCapacity: 2
      - name: system
        desiredCapacity: 1
        labels:
          role: system
        taints:
          - { key: dedicated, value: system, effect: NoSchedule }
