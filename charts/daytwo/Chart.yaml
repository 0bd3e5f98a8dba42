apiVersion: v2
name: daytwo
description: The daytwo server, which changes running Amazon EKS clusters from eksctl and Rafay files
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
