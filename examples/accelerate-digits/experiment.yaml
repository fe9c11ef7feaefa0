# An ordinary Accelerate script on three replicas. Plain python3 and torchrun work too.
meta:
  name: accelerate-digits
  framework: PyTorch
  cmd: accelerate launch train.py --epochs 15
spec:
  Master:
    replicas: 1
    resources: cpu=500m,memory=1Gi
  Worker:
    replicas: 2
    resources: cpu=500m,memory=1Gi
