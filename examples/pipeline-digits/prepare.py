"""Scales scikit-learn's digits, and splits them into a training set and a test set."""

import os
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

images, labels = load_digits(return_X_y=True)
train_x, test_x, train_y, test_y = train_test_split(images / 16, labels, random_state=0)
here = Path(os.environ["SLIPWAY_JOB_DIR"])
np.savez(here / "train.npz", images=train_x, labels=train_y)
np.savez(here / "test.npz", images=test_x, labels=test_y)
print(f"{len(train_x)} images to train on, and {len(test_x)} to test with")
