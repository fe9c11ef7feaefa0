# Keras in a single replica.
meta:
  name: tensorflow-digits
  framework: TensorFlow
  cmd: python3 train.py --epochs 10
  envVars:
    TF_CPP_MIN_LOG_LEVEL: "2"
spec:
  Worker:
    replicas: 1
    resources: cpu=1,memory=2Gi
