{{/* Of a service: "true" if its data directory must last. */}}
{{- define "slipway.stateful" -}}
{{- if or (eq .name "submitter") (and (eq .name "experiment") (not .root.Values.database.url)) }}true{{ end }}
{{- end }}

{{/*
Of a service: its probes. None depends on another service or on the database, so that an outage of
one does not restart or hide the rest, which can then say what is away.
*/}}
{{- define "slipway.probes" -}}
{{- $port := get (include "slipway.ports" . | fromYaml) .name }}
{{- $scheme := ternary "HTTPS" "HTTP" (ne .root.Values.tls.secret "") }}
{{- $alive := dict "httpGet" (dict "port" "metrics" "path" "/metrics" "scheme" $scheme) }}
{{- $ready := dict "grpc" (dict "port" $port.number) }}
{{- if eq .name "gateway" }}
{{- $alive = dict "httpGet" (dict "port" "http" "path" "/healthz" "scheme" $scheme) }}
{{- $ready = $alive }}
{{- else if .root.Values.tls.secret }}
{{- /* The kubelet's gRPC probe cannot speak TLS. */}}
{{- $ready = dict "tcpSocket" (dict "port" "grpc") }}
{{- end -}}
startupProbe:
  {{- toYaml $ready | nindent 2 }}
  periodSeconds: 1
  timeoutSeconds: 5
  failureThreshold: 300
readinessProbe:
  {{- toYaml $ready | nindent 2 }}
  periodSeconds: 5
  timeoutSeconds: 5
livenessProbe:
  {{- toYaml $alive | nindent 2 }}
  periodSeconds: 20
  timeoutSeconds: 10
{{- end }}

{{/* Of a service: its pod template. */}}
{{- define "slipway.pod" -}}
{{- $values := .root.Values }}
{{- $own := get $values .name }}
{{- $port := get (include "slipway.ports" . | fromYaml) .name }}
{{- $secrets := include "slipway.secrets" . | fromYaml }}
{{- $env := $own.env | default list }}
{{- if and (eq .name "experiment") $values.database.passwordSecret.name }}
{{- $env = append $env (dict "name" "PGPASSWORD" "valueFrom" (dict "secretKeyRef" $values.database.passwordSecret)) }}
{{- end -}}
metadata:
  labels:
    {{- include "slipway.selector" . | nindent 4 }}
    {{- with $own.podLabels }}{{ toYaml . | nindent 4 }}{{ end }}
  annotations:
    {{- /* Settings are read at start. Users and certificates are reloaded, and need no new pod. */}}
    checksum/config: {{ include "slipway.config" . | sha256sum | quote }}
    {{- with $own.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  serviceAccountName: {{ include "slipway.name" . }}
  automountServiceAccountToken: {{ eq .name "submitter" }}
  enableServiceLinks: false
  securityContext:
    {{- toYaml $values.podSecurityContext | nindent 4 }}
  {{- with $values.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- with pick $own "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- if gt (int $own.replicas) 1 }}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          {{- include "slipway.selector" . | nindent 10 }}
  {{- end }}
  containers:
    - name: {{ .name }}
      image: {{ include "slipway.image" .root | quote }}
      imagePullPolicy: {{ $values.image.pullPolicy }}
      command: [slipway-{{ .name }}, --config=/etc/slipway/config/config.yaml]
      {{- with $env }}
      env:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      ports:
        - {name: {{ $port.name }}, containerPort: {{ $port.number }}}
        - {name: metrics, containerPort: 9464}
      {{- include "slipway.probes" . | nindent 6 }}
      {{- $proxied := not (or $values.headlessServices (include "slipway.stateful" .)) }}
      {{- if and $proxied (semverCompare ">=1.30.0-0" .root.Capabilities.KubeVersion.Version) }}
      {{- /* Nodes go on sending connections to a pod for a moment after it is told to stop. */}}
      lifecycle:
        preStop: {sleep: {seconds: 5}}
      {{- end }}
      resources:
        {{- toYaml $own.resources | nindent 8 }}
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: data, mountPath: /var/lib/slipway}
        - {name: tmp, mountPath: /tmp}
        - {name: config, mountPath: /etc/slipway/config, readOnly: true}
        {{- range $volume, $_ := $secrets }}
        - {name: {{ $volume }}, mountPath: /etc/slipway/{{ $volume }}, readOnly: true}
        {{- end }}
        {{- with $own.volumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    {{- if not (include "slipway.stateful" .) }}
    - {name: data, emptyDir: {}}
    {{- end }}
    - {name: tmp, emptyDir: {}}
    - {name: config, configMap: {name: {{ include "slipway.name" . }}}}
    {{- range $volume, $secret := $secrets }}
    - {name: {{ $volume }}, secret: {secretName: {{ quote $secret }}}}
    {{- end }}
    {{- with $own.volumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
