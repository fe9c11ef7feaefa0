{{- if .Values.networkPolicy.enabled }}
{{- $callers := dict "submitter" (list "experiment") "validator" (list "experiment" "gateway") "experiment" (list "watcher" "gateway") "watcher" (list "gateway") }}
{{- range $name, $port := include "slipway.ports" . | fromYaml }}
{{- $service := dict "root" $ "name" $name }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "slipway.metadata" $service | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "slipway.selector" $service | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- with get $callers $name }}
    - ports: [{port: {{ $port.number }}}]
      from:
        {{- range . }}
        - podSelector:
            matchLabels:
              {{- include "slipway.selector" (dict "root" $ "name" .) | nindent 14 }}
        {{- end }}
    {{- end }}
    {{- if ne $name "submitter" }}
    - ports: [{port: {{ $port.number }}}]
      {{- with $.Values.networkPolicy.clients }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
    - ports: [{port: 9464}]
      {{- with $.Values.networkPolicy.scrapers }}
      from: {{ toJson . }}
      {{- end }}
{{- end }}
{{- end }}
