# PyTorch DistributedDataParallel, one process in each of three replicas.
meta:
  name: pytorch-digits
  framework: PyTorch
  cmd: python3 train.py --steps 600
spec:
  Master:
    replicas: 1
    resources: cpu=500m,memory=1Gi
  Worker:
    replicas: 2
    resources: cpu=500m,memory=1Gi
