# JAX, with each batch split over three processes.
meta:
  name: jax-digits
  framework: JAX
  cmd: python3 train.py --steps 200
spec:
  Worker:
    replicas: 3
    resources: cpu=500m,memory=1Gi
