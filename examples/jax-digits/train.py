"""Trains softmax regression on scikit-learn's digits with JAX, on the devices of all processes."""

import argparse
import json
import os

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

REPORT_EVERY = 20


def loss_of(weights: jax.Array, images: jax.Array, labels: jax.Array) -> jax.Array:
    log_odds = jax.nn.log_softmax(images @ weights)
    return -jnp.mean(jnp.sum(log_odds * jax.nn.one_hot(labels, 10), axis=1))


@jax.jit
def train_step(
    weights: jax.Array, images: jax.Array, labels: jax.Array
) -> tuple[jax.Array, jax.Array]:
    loss, gradient = jax.value_and_grad(loss_of)(weights, images, labels)
    return weights - gradient, loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    args = parser.parse_args()

    # Slipway has set these, and JAX_COORDINATOR_ADDRESS, which JAX reads by itself.
    jax.distributed.initialize(
        num_processes=int(os.environ["JAX_NUM_PROCESSES"]),
        process_id=int(os.environ["JAX_PROCESS_ID"]),
    )
    rank, world_size = jax.process_index(), jax.process_count()

    images, labels = load_digits(return_X_y=True)
    train_x, test_x, train_y, test_y = train_test_split(images / 16, labels, random_state=0)
    usable = len(train_x) // jax.device_count() * jax.device_count()
    by_rows = NamedSharding(Mesh(np.array(jax.devices()), "rows"), PartitionSpec("rows"))
    shard = [each[rank:usable:world_size] for each in (train_x, train_y)]
    all_x, all_y = (jax.make_array_from_process_local_data(by_rows, each) for each in shard)
    print(f"rank {rank} of {world_size} has {len(shard[0])} images")

    weights = jnp.zeros((64, 10))
    for step in range(1, args.steps + 1):
        weights, loss = train_step(weights, all_x, all_y)
        if step % REPORT_EVERY == 0 and rank == 0:
            print("slipway-metrics", json.dumps({"step": step, "loss": round(float(loss), 4)}))

    guesses = (test_x @ np.asarray(weights)).argmax(axis=1)
    if rank == 0:
        print(f"test accuracy: {(guesses == test_y).mean():.4f}")


if __name__ == "__main__":
    main()
