# The same training under torchrun, with two processes in each of two replicas. torchrun needs no
# flags for that: it reads the PET_* variables that Slipway sets.
meta:
  name: pytorch-digits-torchrun
  framework: PyTorch
  # Under Python 3.11, PyTorch 1.13 cannot parse its own defaults of --redirects and --tee.
  cmd: python3 -m torch.distributed.run --redirects 1 --tee 1 train.py --steps 600
spec:
  Master:
    replicas: 1
    nprocPerNode: 2
    resources: cpu=1,memory=2Gi
  Worker:
    replicas: 1
    nprocPerNode: 2
    resources: cpu=1,memory=2Gi
