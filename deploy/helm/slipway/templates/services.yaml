{{- range $name, $port := include "slipway.ports" . | fromYaml }}
{{- $service := dict "root" $ "name" $name }}
{{- $own := (get $.Values $name).service | default dict }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "slipway.metadata" $service | nindent 2 }}
  {{- with $own.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- if $own.type }}
  type: {{ $own.type }}
  {{- else if $.Values.headlessServices }}
  clusterIP: None
  {{- /* gRPC tries a name that did not resolve ever more rarely, but an address every 0.5 s. */}}
  publishNotReadyAddresses: true
  {{- end }}
  selector:
    {{- include "slipway.selector" $service | nindent 4 }}
  ports:
    - {name: {{ $port.name }}, port: {{ $port.number }}, targetPort: {{ $port.name }}}
{{- end }}
---
# Apart from the rest, so that a load balancer for the API does not expose metrics, and so that pods
# which are not ready are scraped too.
apiVersion: v1
kind: Service
metadata:
  {{- include "slipway.metadata" (dict "root" . "name" "metrics") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "slipway.releaseSelector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9464, targetPort: metrics}
