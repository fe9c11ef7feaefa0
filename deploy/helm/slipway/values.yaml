image:
  # Required. Build the image with deploy/Dockerfile, and push it to your registry.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  # sha256:..., which wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

jobs:
  # kubernetes; kubeflow for a cluster with the training operator; or jobset for one with JobSet.
  backend: kubernetes
  # Where jobs may run. These must exist, and the submitter gets a Role in each. With ["*"] it gets
  # a ClusterRole. A job can read any Secret of its namespace, so the release's own is refused.
  namespaces: [default]
  # Either lets the submitter make and list Secrets there, which jobs with git credentials need, and
  # jobs with `meta.secrets`.
  gitCredentials: false
  secrets: false
  # What jobs may request in all, such as "gpu=64,cpu=512", or "unlimited". By default the submitter
  # learns it, and for that gets a ClusterRole to list nodes and the pods of every namespace.
  capacity: ""
  # volcano or coscheduling, if the cluster has one. Each group then gets a PodGroup.
  gangScheduler: ""

database:
  # postgresql://USER@HOST/DATABASE, with no password. Default: SQLite on a volume, which allows
  # only one replica of the experiment service.
  url: ""
  passwordSecret: {name: "", key: password}
  # A Secret whose key `key` has the keys that encrypt secrets in the store. By default the chart
  # makes one, unless auth.serviceTokenSecret is set, and keeps it even when it is uninstalled.
  keySecret: ""

auth:
  # A Secret whose key `token` is the credential between services. By default the chart makes one
  # and keeps it across upgrades. Name your own if the chart is rendered with no access to the
  # cluster, as by `helm template` or Argo CD, or each rendering would have another.
  serviceTokenSecret: ""
  # Users' tokens, as the entries that `slipway token` prints: {user, sha256, expires, roles}.
  tokens: []
  # Roles of OIDC users: {user or group, roles: {NAMESPACE or "*": viewer, submitter or admin}}.
  bindings: []
  # In place of those two, a Secret that has them in its key `tokens.yaml`.
  tokensSecret: ""
  oidc:
    issuer: ""
    # The public client that users sign in with. Default: the audience, else slipway.
    clientId: ""
    audience: ""
    # The URL of the issuer's keys. Default: that of discovery.
    jwks: ""
    # A Secret whose key ca.crt vouches for the issuer. Default: the image's authorities.
    caSecret: ""
    userClaim: ""
    groupsClaim: ""

tls:
  # A Secret with tls.crt, tls.key and ca.crt, as cert-manager writes it. It turns TLS on for every
  # port and link. The certificate must name each Service as NAME.NAMESPACE.svc.
  secret: ""
  # Services also show each other that certificate, which must then allow client authentication.
  mutual: false

# The hosts that webhooks may call, as HOST, HOST:PORT or *.DOMAIN. Default: none.
webhookHosts: []

# Experiments in each namespace.
limits:
  # More wait, in order.
  maxRunning: unlimited
  # More are refused.
  maxQueued: unlimited
  # Exceptions, as NAME: {maxRunning, maxQueued}.
  namespaces: {}

# Such as 12h, 30d or forever.
retention:
  events: 30d
  experiments: forever
  logs: forever

# Settings of every service: its flags in camel case, such as logLevel. Each service has a `config`
# of its own too.
config: {}

# Each service also takes env, volumes, volumeMounts, podLabels, podAnnotations, nodeSelector,
# tolerations, affinity, priorityClassName, and service: {type, annotations}.
experiment:
  # More than one needs database.url.
  replicas: 1
  # Submitters outside this release, as NAME: ADDRESS. The release's own is `default`.
  targets: {}
  config: {}
  # For SQLite only.
  persistence: {size: 10Gi, storageClass: ""}
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}

# There is always exactly one. Its volume holds the ledger and all jobs' logs.
submitter:
  # Such as podPatch, storages, presets and defaultImages.
  config: {}
  persistence: {size: 50Gi, storageClass: ""}
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}

validator:
  replicas: 1
  config: {}
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 512Mi}

watcher:
  replicas: 1
  config: {}
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 1Gi}

gateway:
  replicas: 1
  # DNS names by which clients reach it, besides those of its Service and of the Ingress.
  hosts: []
  config: {}
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 1Gi}

# For REST and the web console.
ingress:
  # Empty for none.
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

# Services with no cluster IP, for a cluster that has no kube-proxy.
headlessServices: false

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

networkPolicy:
  enabled: true
  # NetworkPolicyPeers that may call the API, and that may read metrics. Default: anyone. Only the
  # experiment service can call the submitter, whatever these say.
  clients: []
  scrapers: []

monitoring:
  # These two need the Prometheus operator.
  serviceMonitor: false
  rules: false
  # A ConfigMap for the sidecar of Grafana's chart.
  dashboard: false
  # Labels by which your Prometheus selects the first two.
  labels: {}
  interval: 30s
