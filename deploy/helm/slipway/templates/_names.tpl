{{/*
Templates that take "a service" take a dict of `root`, the chart's context, and `name`, the
service's key in the values.
*/}}

{{/* The services, each with the port on which it is called. */}}
{{- define "slipway.ports" -}}
experiment: {name: grpc, number: 50051}
validator: {name: grpc, number: 50052}
submitter: {name: grpc, number: 50053}
watcher: {name: grpc, number: 50054}
gateway: {name: http, number: 8080}
{{- end }}

{{/* Short enough that a StatefulSet's name stays within 52 characters. */}}
{{- define "slipway.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-slipway" .Release.Name) (contains "slipway" .Release.Name) }}
{{- $name | trunc 41 | trimSuffix "-" }}
{{- end }}

{{/* Of a service: the name of its objects. */}}
{{- define "slipway.name" -}}
{{ include "slipway.fullname" .root }}-{{ .name }}
{{- end }}

{{/* Of a service: its DNS name, whatever the cluster's domain. */}}
{{- define "slipway.host" -}}
{{ include "slipway.name" . }}.{{ .root.Release.Namespace }}.svc
{{- end }}

{{/* Of a service: HOST:PORT. */}}
{{- define "slipway.address" -}}
{{ include "slipway.host" . }}:{{ (get (include "slipway.ports" . | fromYaml) .name).number }}
{{- end }}

{{- define "slipway.releaseSelector" -}}
app.kubernetes.io/name: slipway
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Of a service: the labels that select its pods. */}}
{{- define "slipway.selector" -}}
{{ include "slipway.releaseSelector" .root }}
app.kubernetes.io/component: {{ .name }}
{{- end }}

{{- define "slipway.labels" -}}
{{ include "slipway.releaseSelector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Of a service: the metadata of its objects. It ends within `labels`. */}}
{{- define "slipway.metadata" -}}
name: {{ include "slipway.name" . }}
namespace: {{ .root.Release.Namespace | quote }}
labels:
  {{- include "slipway.labels" .root | nindent 2 }}
  app.kubernetes.io/component: {{ .name }}
{{- end }}

{{- define "slipway.image" -}}
{{- with .Values.image }}
{{- $repository := required "image.repository: name the image that you built with deploy/Dockerfile" .repository }}
{{- if .digest }}{{ $repository }}@{{ .digest }}
{{- else }}{{ $repository }}:{{ .tag | default $.Chart.AppVersion }}
{{- end }}
{{- end }}
{{- end }}

{{- define "slipway.serviceTokenSecret" -}}
{{ .Values.auth.serviceTokenSecret | default (printf "%s-service-token" (include "slipway.fullname" .)) }}
{{- end }}

{{/*
Empty if there is none. A chart that is given its token may be rendered with no cluster, and would
then make another key each time.
*/}}
{{- define "slipway.keySecret" -}}
{{- $own := printf "%s-key" (include "slipway.fullname" .) }}
{{- if .Values.database.keySecret }}
{{- .Values.database.keySecret }}
{{- else if or (not .Values.auth.serviceTokenSecret) (lookup "v1" "Secret" .Release.Namespace $own) }}
{{- $own }}
{{- end }}
{{- end }}

{{- define "slipway.tokensSecret" -}}
{{ .Values.auth.tokensSecret | default (printf "%s-users" (include "slipway.fullname" .)) }}
{{- end }}
