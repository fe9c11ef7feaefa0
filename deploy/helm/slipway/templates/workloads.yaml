{{- range $name, $_ := include "slipway.ports" . | fromYaml }}
{{- $service := dict "root" $ "name" $name }}
{{- $own := get $.Values $name }}
{{- $stateful := include "slipway.stateful" $service }}
{{- $replicas := dig "replicas" 1 $own | int }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "slipway.metadata" $service | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "slipway.metadata" $service | nindent 2 }}
data:
  config.yaml: |
    {{- include "slipway.config" $service | nindent 4 }}
---
apiVersion: apps/v1
kind: {{ if $stateful }}StatefulSet{{ else }}Deployment{{ end }}
metadata:
  {{- include "slipway.metadata" $service | nindent 2 }}
spec:
  replicas: {{ $replicas }}
  selector:
    matchLabels:
      {{- include "slipway.selector" $service | nindent 6 }}
  template:
    {{- include "slipway.pod" $service | nindent 4 }}
  {{- if $stateful }}
  serviceName: {{ include "slipway.name" $service }}
  {{- /* With the default, a pod that a bad upgrade keeps from starting is never rolled back. */}}
  podManagementPolicy: Parallel
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $own.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote $own.persistence.size }}}
  {{- else }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  {{- end }}
{{- if gt $replicas 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "slipway.metadata" $service | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "slipway.selector" $service | nindent 6 }}
{{- end }}
{{- end }}
