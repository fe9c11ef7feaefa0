{{- /* Only the submitter calls the Kubernetes API. */}}
{{- $submitter := dict "root" . "name" "submitter" }}
{{- /* Two releases of one name, in different namespaces, must not share a role. */}}
{{- $role := printf "%s:%s" .Release.Namespace (include "slipway.name" $submitter) }}
{{- range $namespace := .Values.jobs.namespaces }}
{{- $kind := ternary "ClusterRole" "Role" (eq $namespace "*") }}
{{- $metadata := dict "name" $role "labels" (include "slipway.labels" $ | fromYaml) }}
{{- if eq $kind "Role" }}{{ $_ := set $metadata "namespace" $namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, patch, delete]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [services], verbs: [create, get, list, delete]}
  - {apiGroups: [""], resources: [events], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [create, get, list, watch, delete]}
  {{- if $.Values.jobs.gitCredentials }}
  - {apiGroups: [""], resources: [secrets], verbs: [create, get, list, delete]}
  {{- end }}
  {{- if eq $.Values.jobs.backend "kubeflow" }}
  - apiGroups: [kubeflow.org]
    resources: [tfjobs, pytorchjobs, xgboostjobs]
    verbs: [create, get, list, watch, patch, delete]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ quote $role }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "slipway.name" $submitter }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
