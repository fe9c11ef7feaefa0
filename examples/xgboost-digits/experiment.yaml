# XGBoost over three replicas, each with a third of the data. experiment.json is the same spec.
meta:
  name: xgboost-digits
  framework: XGBoost
  cmd: python3 train.py --rounds 20
spec:
  Master:
    replicas: 1
    resources: cpu=500m,memory=512Mi
  Worker:
    replicas: 2
    resources: cpu=500m,memory=512Mi
