"""Trains boosted trees on scikit-learn's digits, with XGBoost 1.7's collective communication."""

import argparse
import json
import os

import xgboost
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from xgboost.tracker import RabitTracker


class Report(xgboost.callback.TrainingCallback):
    def after_iteration(
        self, model: xgboost.Booster, epoch: int, evals_log: dict[str, dict[str, list[float]]]
    ) -> bool:
        loss = evals_log["train"]["mlogloss"][-1]
        print("slipway-metrics", json.dumps({"step": epoch + 1, "loss": loss}))
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    args = parser.parse_args()

    # Slipway has set these. Rank 0 starts the tracker, through which the replicas meet.
    host, port = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    rank, world_size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    if rank == 0:
        tracker = RabitTracker(host, world_size, port, sortby="task")
        tracker.start(world_size)

    images, labels = load_digits(return_X_y=True)
    train_x, test_x, train_y, test_y = train_test_split(images, labels, random_state=0)
    train_x, train_y = train_x[rank::world_size], train_y[rank::world_size]

    with xgboost.collective.CommunicatorContext(
        DMLC_TRACKER_URI=host,
        DMLC_TRACKER_PORT=port,
        DMLC_TASK_ID=f"{rank:04}",
        DMLC_WORKER_CONNECT_RETRY=10,
    ):
        print(f"rank {rank} of {xgboost.collective.get_world_size()} has {len(train_x)} images")
        shard = xgboost.DMatrix(train_x, train_y)
        booster = xgboost.train(
            {"objective": "multi:softmax", "num_class": 10, "tree_method": "hist", "max_depth": 4},
            shard,
            num_boost_round=args.rounds,
            evals=[(shard, "train")],
            verbose_eval=False,
            callbacks=[Report()] if rank == 0 else [],
        )

    if rank == 0:
        tracker.join()
        accuracy = (booster.predict(xgboost.DMatrix(test_x)) == test_y).mean()
        print(f"test accuracy: {accuracy:.4f}")


if __name__ == "__main__":
    main()
