# TensorFlow's ParameterServerStrategy. Only the Chief ever exits; Slipway then stops the rest.
meta:
  name: tensorflow-ps-digits
  framework: TensorFlow
  cmd: python3 train.py --steps 600
  envVars:
    TF_CPP_MIN_LOG_LEVEL: "2"
spec:
  Chief:
    replicas: 1
    resources: cpu=500m,memory=1Gi
  Ps:
    replicas: 1
    resources: cpu=500m,memory=1Gi
  Worker:
    replicas: 2
    resources: cpu=500m,memory=1Gi
