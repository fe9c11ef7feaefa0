# Four ranks, of which one hangs. `slipway stack hang-digits` names it, and so does the failure.
meta:
  name: hang-digits
  framework: PyTorch
  cmd: python3 train.py
spec:
  Worker:
    replicas: 4
    resources: cpu=400m,memory=1Gi
runPolicy:
  stallTimeoutSeconds: 60
  progress: step
  backoffLimit: 0
