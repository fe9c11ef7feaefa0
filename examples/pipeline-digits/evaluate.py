"""Scores the model of the job `train` on the test set of the job `prepare`."""

import os
from pathlib import Path

import joblib
import numpy as np

data = np.load(Path(os.environ["SLIPWAY_AFTER_PREPARE_DIR"], "test.npz"))
model = joblib.load(Path(os.environ["SLIPWAY_AFTER_TRAIN_DIR"], "model.joblib"))
print(f"test accuracy: {model.score(data['images'], data['labels']):.4f}")
