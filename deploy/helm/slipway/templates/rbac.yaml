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
  - {apiGroups: [""], resources: [pods], verbs: [create, get, list, watch, patch, delete, deletecollection]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [create, get]}
  - {apiGroups: [""], resources: [services], verbs: [create, get, list, delete]}
  - {apiGroups: [""], resources: [events], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [create, get, list, watch, delete]}
  {{- if or $.Values.jobs.gitCredentials $.Values.jobs.secrets }}
  - {apiGroups: [""], resources: [secrets], verbs: [create, get, list, delete]}
  {{- end }}
  {{- if eq $.Values.jobs.backend "kubeflow" }}
  - apiGroups: [kubeflow.org]
    resources: [tfjobs, pytorchjobs, xgboostjobs, jaxjobs]
    verbs: [create, get, list, watch, patch, delete]
  {{- end }}
  {{- if eq $.Values.jobs.backend "jobset" }}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [create, get, list, watch, delete]}
  {{- end }}
  {{- if $.Values.jobs.gangScheduler }}
  - apiGroups: [{{ ternary "scheduling.volcano.sh" "scheduling.x-k8s.io" (eq $.Values.jobs.gangScheduler "volcano") }}]
    resources: [podgroups]
    verbs: [create, get, list, delete]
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
{{- if not .Values.jobs.capacity }}
{{- $metadata := dict "name" (print $role ":nodes") "labels" (include "slipway.labels" . | fromYaml) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [nodes, pods], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $metadata.name }}}
subjects:
  - kind: ServiceAccount
    name: {{ include "slipway.name" $submitter }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
