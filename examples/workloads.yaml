# What runs on the cluster of cluster.yaml. The budget of mesh lets none of its one pod go, which blocks any roll.
apiVersion: apps/v1
kind: Deployment
metadata: { name: storefront, namespace: shop }
spec:
  replicas: 6
  selector: { matchLabels: { app: storefront } }
  template:
    metadata: { labels: { app: storefront } }
    spec:
      containers:
        - name: main
          image: example.com/storefront:1
          resources: { requests: { cpu: 500m, memory: 1Gi } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: storefront, namespace: shop }
spec:
  maxUnavailable: 1
  selector: { matchLabels: { app: storefront } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: mesh, namespace: shop }
spec:
  replicas: 1
  selector: { matchLabels: { app: mesh } }
  template:
    metadata: { labels: { app: mesh } }
    spec:
      containers:
        - name: main
          image: example.com/mesh:1
          resources: { requests: { cpu: 250m, memory: 256Mi } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: mesh, namespace: shop }
spec:
  minAvailable: 1
  selector: { matchLabels: { app: mesh } }
