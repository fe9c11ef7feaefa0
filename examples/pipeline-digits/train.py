"""Trains a network on what the job `prepare` has left."""

import json
import os
from pathlib import Path

import joblib
import numpy as np
from sklearn.neural_network import MLPClassifier

data = np.load(Path(os.environ["SLIPWAY_AFTER_PREPARE_DIR"], "train.npz"))
model = MLPClassifier([64], learning_rate_init=0.01, random_state=0)
for epoch in range(1, 31):
    model.partial_fit(data["images"], data["labels"], classes=range(10))
    print("slipway-metrics", json.dumps({"step": epoch, "loss": model.loss_}))
joblib.dump(model, Path(os.environ["SLIPWAY_JOB_DIR"], "model.joblib"))
