# A grid of 27 networks. Those that are behind after 4, 12 or 36 epochs are stopped.
meta:
  name: sweep-digits
  framework: Generic
  cmd: python3 train.py --lr $LR --width $WIDTH --decay $DECAY
spec:
  Worker:
    resources: cpu=1,memory=512Mi
sweep:
  parameters:
    LR: [0.0005, 0.005, 0.05]
    WIDTH: [16, 64, 256]
    DECAY: [0.0001, 0.01, 1]
  goal: {metric: accuracy, direction: maximize}
  earlyStopping: {minStep: 4, reductionFactor: 3}
