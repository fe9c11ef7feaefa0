meta:
  name: digits
  namespace: team-a
  framework: pytorch
  cmd: python3 train.py --epochs 5
  envVars: {SEED: 007, PYTHONUNBUFFERED: 1}
  tags: [baseline, b]
  target: gpu
environment: {image: "registry.example:5000/train:1"}
spec:
  Master: {replicas: 1, resources: "cpu=1, memory=1 Gi"}
  worker:
    replicas: 2
    nprocPerNode: 2
    command: [torchrun, train.py]
    resources: {vcores: 500m, memory: 1024M, gpu: 1, rdma/ib: 1}
    kubernetes: {labels: {a.b/c: d}}
runPolicy:
  backoffLimit: 0
  retryDelay: 1.5s
  activeDeadlineSeconds: 3600
  pendingTimeoutSeconds: 600
  stallTimeoutSeconds: 1800
  memoryGrowth: {factor: 1.5, max: 8Gi}
kubernetes:
  nodeSelector: {pool: a100}
  tolerations: [{key: gpu, operator: exists, effect: NoExecute, tolerationSeconds: 5}]
  priorityClassName: high
  serviceAccountName: trainer
  imagePullSecrets: [one, {name: two}]
  imagePullPolicy: never
  secretEnvVars: {TOKEN: {name: hub, key: token}}
  shmSize: 1Gi
  annotations: {note: any text}
  queueName: main
code: {url: "https://git.example/a.git"}
