{{- /* What values.schema.json could refuse too, but not explain. */}}
{{- with .Values }}
{{- if and (gt (int .experiment.replicas) 1) (not .database.url) }}
{{- fail "experiment.replicas: several replicas need PostgreSQL; set database.url" }}
{{- end }}
{{- if regexMatch "^[a-z]+://[^/@]*:[^/@]*@|[?&]password=" .database.url }}
{{- fail "database.url: it is kept in a ConfigMap, so put its password in database.passwordSecret" }}
{{- end }}
{{- if has $.Release.Namespace .jobs.namespaces }}
{{- fail (printf "jobs.namespaces: jobs in %q could read Slipway's own Secrets; install into a namespace of its own, with --namespace" $.Release.Namespace) }}
{{- end }}
{{- if and (has "*" .jobs.namespaces) (gt (len .jobs.namespaces) 1) }}
{{- fail "jobs.namespaces: \"*\" means all, and must stand alone" }}
{{- end }}
{{- if and .tls.mutual (not .tls.secret) }}
{{- fail "tls.mutual: it needs a certificate; set tls.secret" }}
{{- end }}
{{- if and (compact (values .auth.oidc)) (not .auth.oidc.issuer) }}
{{- fail "auth.oidc: it needs an issuer" }}
{{- end }}
{{- if and .auth.tokensSecret (or .auth.tokens .auth.bindings) }}
{{- fail "auth.tokensSecret: it replaces auth.tokens and auth.bindings; leave those empty" }}
{{- end }}
{{- end }}
