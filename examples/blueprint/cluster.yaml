# A cluster with Rafay's minimal blueprint. cluster-edited.yaml gives it the one in blueprint.yaml.
apiVersion: infra.k8smgmt.io/v3
kind: Cluster
metadata:
  name: shop
spec:
  type: aws-eks
  blueprintConfig:
    name: minimal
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
