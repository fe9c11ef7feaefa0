{{- $metrics := dict "root" . "name" "metrics" }}
{{- with .Values.monitoring }}
{{- if .serviceMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "slipway.metadata" $metrics | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "slipway.selector" $metrics | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      relabelings:
        # The rules and the dashboard know a service by its job.
        - sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
          targetLabel: job
          replacement: slipway-$1
      {{- with $.Values.tls.secret }}
      scheme: https
      tlsConfig:
        ca: {secret: {name: {{ quote . }}, key: ca.crt}}
        # All services have the same certificate.
        serverName: {{ include "slipway.host" (dict "root" $ "name" "gateway") }}
      {{- end }}
{{- end }}
{{- if .rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "slipway.metadata" (dict "root" $ "name" "alerts") | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "slipway.metadata" (dict "root" $ "name" "dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  slipway.json: |
    {{- $.Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
