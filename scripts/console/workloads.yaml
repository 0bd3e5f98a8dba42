# What runs on each cluster of `npm run console`. Nothing recreates debug, and the budget of mesh blocks any roll.
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: logs, namespace: kube-system }
spec:
  selector: { matchLabels: { app: logs } }
  template:
    metadata: { labels: { app: logs } }
    spec:
      containers: [{ name: main, image: example.com/logs, resources: { requests: { cpu: 50m } } }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: storefront, namespace: shop }
spec:
  replicas: 18
  selector: { matchLabels: { app: storefront } }
  template:
    metadata: { labels: { app: storefront } }
    spec:
      containers: [{ name: main, image: example.com/storefront, resources: { requests: { cpu: 250m } } }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: storefront, namespace: shop }
spec: { maxUnavailable: 2, selector: { matchLabels: { app: storefront } } }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: checkout, namespace: shop }
spec:
  replicas: 9
  selector: { matchLabels: { app: checkout } }
  template:
    metadata: { labels: { app: checkout } }
    spec:
      containers: [{ name: main, image: example.com/checkout, resources: { requests: { cpu: 250m } } }]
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
      containers: [{ name: main, image: example.com/mesh, resources: { requests: { cpu: 100m } } }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: mesh, namespace: shop }
spec: { minAvailable: 1, selector: { matchLabels: { app: mesh } } }
---
apiVersion: v1
kind: Pod
metadata: { name: debug, namespace: shop }
spec:
  containers: [{ name: main, image: example.com/debug }]
