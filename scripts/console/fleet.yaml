# The clusters of `npm run console`.
apiVersion: infra.k8smgmt.io/v3
kind: Cluster
metadata: { name: shop-prod, labels: { env: prod, team: shop } }
spec:
  type: aws-eks
  config:
    metadata: { name: shop-prod, region: us-west-2, version: "1.34" }
    managedNodeGroups:
      - { name: web, desiredCapacity: 9, minSize: 1, maxSize: 12, releaseVersion: 1.34.1-20251103 }
      - { name: batch, instanceTypes: [c7g.xlarge, c6g.xlarge], spot: true, desiredCapacity: 0, minSize: 0, maxSize: 9 }
---
apiVersion: infra.k8smgmt.io/v3
kind: Cluster
metadata: { name: shop-staging, labels: { env: staging, team: shop } }
spec:
  type: aws-eks
  config:
    metadata: { name: shop-staging, region: us-west-2, version: "1.35" }
    managedNodeGroups:
      - { name: web, desiredCapacity: 12, minSize: 1, maxSize: 12, releaseVersion: 1.35.0-20260209 }
      - { name: batch, instanceTypes: [c7g.xlarge, c6g.xlarge], spot: true, desiredCapacity: 0, minSize: 0, maxSize: 9 }
---
apiVersion: infra.k8smgmt.io/v3
kind: Cluster
metadata: { name: shop-dev, labels: { env: dev, team: shop } }
spec:
  type: aws-eks
  config:
    metadata: { name: shop-dev, region: us-west-2, version: "1.36" }
    managedNodeGroups:
      - { name: web, desiredCapacity: 3, minSize: 1, maxSize: 12 }
      - { name: batch, instanceTypes: [c7g.xlarge, c6g.xlarge], spot: true, desiredCapacity: 0, minSize: 0, maxSize: 9 }
---
apiVersion: infra.k8smgmt.io/v3
kind: Cluster
metadata: { name: payments-prod, labels: { env: prod, team: payments } }
spec:
  type: aws-eks
  config:
    metadata: { name: payments-prod, region: us-east-1, version: "1.33" }
    managedNodeGroups:
      - { name: web, desiredCapacity: 6, minSize: 1, maxSize: 12, releaseVersion: 1.33.5-20251103 }
---
apiVersion: infra.k8smgmt.io/v3
kind: Cluster
metadata: { name: payments-dev, labels: { env: dev, team: payments } }
spec:
  type: aws-eks
  config:
    metadata: { name: payments-dev, region: us-east-1, version: "1.35" }
    managedNodeGroups:
      - { name: web, desiredCapacity: 3, minSize: 1, maxSize: 12 }
---
apiVersion: infra.k8smgmt.io/v3
kind: Cluster
metadata: { name: search-prod, labels: { env: prod, team: search } }
spec:
  type: aws-eks
  config:
    metadata: { name: search-prod, region: eu-west-1, version: "1.35" }
    managedNodeGroups:
      - { name: web, desiredCapacity: 6, minSize: 1, maxSize: 12 }
---
apiVersion: infra.k8smgmt.io/v3
kind: Cluster
metadata: { name: search-dev, labels: { env: dev, team: search } }
spec:
  type: aws-eks
  config:
    metadata: { name: search-dev, region: eu-west-1, version: "1.36" }
    managedNodeGroups:
      - { name: web, desiredCapacity: 4, minSize: 1, maxSize: 12 }
---
apiVersion: infra.k8smgmt.io/v3
kind: Cluster
metadata: { name: data-prod, labels: { env: prod, team: data } }
spec:
  type: aws-eks
  config:
    metadata: { name: data-prod, region: us-east-1, version: "1.35" }
    managedNodeGroups:
      - { name: web, desiredCapacity: 6, minSize: 1, maxSize: 12, releaseVersion: 1.35.0-20260320 }
      - { name: batch, instanceTypes: [c7g.xlarge, c6g.xlarge], spot: true, desiredCapacity: 0, minSize: 0, maxSize: 9 }
---
apiVersion: infra.k8smgmt.io/v3
kind: Cluster
metadata: { name: data-dev, labels: { env: dev, team: data } }
spec:
  type: aws-eks
  config:
    metadata: { name: data-dev, region: us-east-1, version: "1.36" }
    managedNodeGroups:
      - { name: web, desiredCapacity: 4, minSize: 1, maxSize: 12 }
      - { name: batch, instanceTypes: [c7g.xlarge, c6g.xlarge], spot: true, desiredCapacity: 0, minSize: 0, maxSize: 9 }
---
apiVersion: infra.k8smgmt.io/v3
kind: Cluster
metadata: { name: legacy, labels: { env: prod, team: data } }
spec:
  type: aws-eks
  config:
    metadata: { name: legacy, region: eu-west-1, version: "1.31" }
    managedNodeGroups:
      - { name: web, desiredCapacity: 3, minSize: 1, maxSize: 12, releaseVersion: 1.31.7-20250519 }
      - { name: batch, instanceTypes: [c7g.xlarge, c6g.xlarge], spot: true, desiredCapacity: 0, minSize: 0, maxSize: 9 }
