apiVersion: v2
name: iot-edge-connector
description: A virtual node whose pods become Azure IoT Edge deployments
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
