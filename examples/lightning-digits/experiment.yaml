# An ordinary Lightning script, as one job on three replicas.
meta:
  name: lightning-digits
  framework: PyTorch
  cmd: python3 train.py --epochs 15 --output "${SLIPWAY_JOB_DIR:-/tmp}"
spec:
  Master:
    replicas: 1
    resources: cpu=500m,memory=1Gi
  Worker:
    replicas: 2
    resources: cpu=500m,memory=1Gi
