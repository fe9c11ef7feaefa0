{{- if not .Values.auth.serviceTokenSecret }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace (include "slipway.serviceTokenSecret" .) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "slipway.metadata" (dict "root" . "name" "service-token") | nindent 2 }}
data:
  token: {{ dig "data" "token" (randAlphaNum 48 | b64enc) $existing | quote }}
{{- end }}
{{- if not .Values.auth.tokensSecret }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "slipway.metadata" (dict "root" . "name" "users") | nindent 2 }}
data:
  tokens.yaml: {{ pick .Values.auth "tokens" "bindings" | toYaml | b64enc | quote }}
{{- end }}
{{- if and (not .Values.database.keySecret) (include "slipway.keySecret" .) }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace (include "slipway.keySecret" .) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "slipway.metadata" (dict "root" . "name" "key") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
data:
  key: {{ dig "data" "key" (randAlphaNum 48 | b64enc) $existing | quote }}
{{- end }}
