# A cluster as eksctl made it. cluster-edited.yaml is the same file after an edit.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig

metadata:
  name: shop
  region: us-west-2
  version: "1.32"

managedNodeGroups:
  - name: web
    instanceType: m6i.large
    desiredCapacity: 3
    minSize: 2
    maxSize: 4
    privateNetworking: true
    labels:
      tier: web

addons:
  - name: vpc-cni
  - name: kube-proxy
  - name: coredns
    version: v1.11.4-eksbuild.2
