"""Trains one network on scikit-learn's digits, and reports its accuracy after each epoch."""

import argparse
import json

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lr", type=float, default=0.05)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--decay", type=float, default=0.0001)
    parser.add_argument("--epochs", type=int, default=54)
    args = parser.parse_args()

    images, labels = load_digits(return_X_y=True)
    train_x, held_x, train_y, held_y = train_test_split(images / 16, labels, random_state=0)
    model = MLPClassifier(
        [args.width],
        solver="sgd",
        learning_rate_init=args.lr,
        alpha=args.decay,
        batch_size=8,
        random_state=0,
    )
    for epoch in range(1, args.epochs + 1):
        model.partial_fit(train_x, train_y, classes=range(10))
        point = {"step": epoch, "loss": model.loss_, "accuracy": model.score(held_x, held_y)}
        print("slipway-metrics", json.dumps(point))


if __name__ == "__main__":
    main()
