{{/*
Of a service: the Secrets that it mounts, by their folders in /etc/slipway. The gateway only passes
its callers' tokens on, so it holds no credential of its own, and no user may call the submitter.
*/}}
{{- define "slipway.secrets" -}}
{{- $values := .root.Values }}
{{- if ne .name "gateway" }}
service-token: {{ include "slipway.serviceTokenSecret" .root | quote }}
{{- end }}
{{- if not (has .name (list "gateway" "submitter")) }}
users: {{ include "slipway.tokensSecret" .root | quote }}
{{- with $values.auth.oidc.caSecret }}
oidc-ca: {{ quote . }}
{{- end }}
{{- end }}
{{- if and (eq .name "experiment") (include "slipway.keySecret" .root) }}
key: {{ include "slipway.keySecret" .root | quote }}
{{- end }}
{{- with $values.tls.secret }}
tls: {{ quote . }}
{{- end }}
{{- end }}

{{/* Of a service: the settings that follow from the chart's own values. */}}
{{- define "slipway.wiring" -}}
{{- $values := .root.Values }}
{{- $port := get (include "slipway.ports" . | fromYaml) .name }}
dataDir: /var/lib/slipway
{{ $port.name }}Listen: 0.0.0.0:{{ $port.number }}
metricsListen: 0.0.0.0:9464
{{- $secrets := include "slipway.secrets" . | fromYaml }}
{{- if hasKey $secrets "service-token" }}
tokenFile: /etc/slipway/service-token/token
{{- end }}
{{- if hasKey $secrets "users" }}
tokensFile: /etc/slipway/users/tokens.yaml
{{- range $key, $value := omit $values.auth.oidc "caSecret" }}
oidc{{ title $key }}: {{ quote $value }}
{{- end }}
{{- end }}
{{- if hasKey $secrets "oidc-ca" }}
oidcCaFile: /etc/slipway/oidc-ca/ca.crt
{{- end }}
{{- if hasKey $secrets "key" }}
keyFile: /etc/slipway/key/key
{{- end }}
{{- if hasKey $secrets "tls" }}
tlsMutual: {{ $values.tls.mutual }}
tlsCertFile: /etc/slipway/tls/tls.crt
tlsKeyFile: /etc/slipway/tls/tls.key
tlsCaFile: /etc/slipway/tls/ca.crt
{{- end }}

{{- $calls := dict "experiment" (list "validator") "watcher" (list "experiment") "gateway" (list "experiment" "validator" "watcher") }}
{{- range get $calls .name | default list }}
{{ . }}: {{ include "slipway.address" (dict "root" $.root "name" .) }}
{{- end }}

{{- if eq .name "experiment" }}
target:
  - default={{ include "slipway.address" (dict "root" .root "name" "submitter") }}
  {{- range $target, $address := $values.experiment.targets }}
  - {{ printf "%s=%s" $target $address | quote }}
  {{- end }}
database: {{ $values.database.url | quote }}
maxRunning: {{ toJson $values.limits.maxRunning | trimAll "\"" | quote }}
maxQueued: {{ toJson $values.limits.maxQueued | trimAll "\"" | quote }}
namespaceLimits: {{ toJson $values.limits.namespaces }}
webhookHost: {{ toJson $values.webhookHosts }}
keepEvents: {{ quote $values.retention.events }}
keepExperiments: {{ quote $values.retention.experiments }}
{{- else if eq .name "submitter" }}
backend: {{ $values.jobs.backend }}
{{- with $values.jobs.gangScheduler }}
gangScheduler: {{ . }}
{{- end }}
capacity: {{ quote $values.jobs.capacity }}
allowedNamespaces: {{ toJson $values.jobs.namespaces }}
keepLogs: {{ quote $values.retention.logs }}
{{- else if eq .name "gateway" }}
{{- $name := include "slipway.name" . }}
{{- $host := include "slipway.host" . }}
{{- $own := list $name (trimSuffix ".svc" $host) $host (print $host ".cluster.local") $values.ingress.host }}
httpAllowedHost: {{ concat $own $values.gateway.hosts | compact | toJson }}
{{- end }}
{{- end }}

{{/* Of a service: its --config file. */}}
{{- define "slipway.config" -}}
{{- $wiring := include "slipway.wiring" . | fromYaml }}
{{- $config := deepCopy .root.Values.config }}
{{- range $key, $value := (get .root.Values .name).config }}
{{- $_ := set $config $key $value }}
{{- end }}
{{- range $key, $value := $wiring }}
{{- if hasKey $config $key }}
{{- fail (printf "%s.config: the chart sets %s itself, from its other values" $.name $key) }}
{{- end }}
{{- if $value }}{{ $_ := set $config $key $value }}{{ end }}
{{- end }}
{{- toYaml $config }}
{{- end }}
