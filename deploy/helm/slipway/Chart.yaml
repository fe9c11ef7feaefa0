apiVersion: v2
name: slipway
description: Validates, submits, retries and watches distributed ML training jobs
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
