# cluster.yaml after an edit. Each change has a comment.
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig

metadata:
  name: shop
  region: us-west-2
  version: "1.34" # up two minors

managedNodeGroups:
  - name: web
    instanceType: m6i.large
    desiredCapacity: 5 # was 3
    minSize: 2
    maxSize: 8 # was 4
    privateNetworking: true
    labels:
      tier: storefront # was web

  - name: batch # new
    instanceTypes: [c7g.xlarge, c6g.xlarge]
    spot: true
    desiredCapacity: 2
    minSize: 0
    maxSize: 10
    privateNetworking: true
    taints:
      - { key: batch, effect: NoSchedule }

addons:
  - name: vpc-cni
  - name: kube-proxy
  - name: coredns
    version: v1.12.4-eksbuild.1 # was v1.11.4-eksbuild.2
