"""Trains boosted trees on scikit-learn's digits, with the collectives of XGBoost 1.7 or 3."""

import argparse
import json
import os
import socket

import xgboost
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from xgboost.tracker import RabitTracker

# Version 2.1 changed the tracker's methods, and the spelling of the communicator's settings.
IS_OLD = tuple(map(int, xgboost.__version__.split(".")[:2])) < (2, 1)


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
        tracker = RabitTracker(
            host_ip=socket.gethostbyname(host), n_workers=world_size, port=port, sortby="task"
        )
        tracker.start(*([world_size] if IS_OLD else []))

    images, labels = load_digits(return_X_y=True)
    train_x, test_x, train_y, test_y = train_test_split(images, labels, random_state=0)
    train_x, train_y = train_x[rank::world_size], train_y[rank::world_size]

    settings = {"tracker_uri": host, "tracker_port": port, "task_id": f"{rank:04}"}
    settings["worker_connect_retry" if IS_OLD else "retry"] = 10
    named = {f"dmlc_{name}": value for name, value in settings.items()}
    if IS_OLD:
        named = {name.upper(): value for name, value in named.items()}
    with xgboost.collective.CommunicatorContext(**named):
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
        (tracker.join if IS_OLD else tracker.wait_for)()
        accuracy = (booster.predict(xgboost.DMatrix(test_x)) == test_y).mean()
        print(f"test accuracy: {accuracy:.4f}")


if __name__ == "__main__":
    main()
