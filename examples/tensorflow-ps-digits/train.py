"""Trains a small network on scikit-learn's digits with a parameter server.

The parameter server holds the weights, the workers compute the steps, and the chief directs them.
"""

import argparse
import json

import tensorflow as tf
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

BATCH_SIZE = 64
LEARNING_RATE = 0.2
REPORT_EVERY = 100


class Network(tf.Module):
    def __init__(self) -> None:
        self.hidden = tf.Variable(tf.random.normal((64, 64), stddev=0.15, seed=0))
        self.output = tf.Variable(tf.random.normal((64, 10), stddev=0.15, seed=1))

    def __call__(self, images: tf.Tensor) -> tf.Tensor:
        return tf.nn.relu(images @ self.hidden) @ self.output


def coordinate(cluster: tf.distribute.cluster_resolver.ClusterResolver, steps: int) -> None:
    images, labels = load_digits(return_X_y=True)
    split = train_test_split(images.astype("float32") / 16, labels, random_state=0)
    train_x, test_x, train_y, test_y = split

    strategy = tf.distribute.ParameterServerStrategy(cluster)
    coordinator = tf.distribute.coordinator.ClusterCoordinator(strategy)
    with strategy.scope():
        network = Network()

    def learn(images: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, network(images))
            loss = tf.reduce_mean(losses)
        variables = network.trainable_variables
        for variable, gradient in zip(variables, tape.gradient(loss, variables), strict=True):
            variable.assign_sub(LEARNING_RATE * gradient)
        return loss

    @tf.function
    def step(batches: tf.distribute.DistributedIterator) -> tf.Tensor:
        return strategy.run(learn, args=next(batches))

    def dataset() -> tf.data.Dataset:
        examples = tf.data.Dataset.from_tensor_slices((train_x, train_y))
        return examples.shuffle(len(train_x)).repeat().batch(BATCH_SIZE)

    batches = iter(coordinator.create_per_worker_dataset(dataset))
    for done in range(1, steps + 1):
        loss = coordinator.schedule(step, args=(batches,))
        if done % REPORT_EVERY == 0:
            print("slipway-metrics", json.dumps({"step": done, "loss": float(loss.fetch())}))
    coordinator.join()
    accuracy = (network(tf.constant(test_x)).numpy().argmax(axis=1) == test_y).mean()
    print(f"test accuracy: {accuracy:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=600)
    args = parser.parse_args()

    # Slipway has set TF_CONFIG.
    cluster = tf.distribute.cluster_resolver.TFConfigClusterResolver()
    if cluster.task_type == "chief":
        coordinate(cluster, args.steps)
    else:
        server = tf.distribute.Server(cluster.cluster_spec(), cluster.task_type, cluster.task_id)
        print(f"{cluster.task_type} {cluster.task_id} serves at {server.target}")
        server.join()


if __name__ == "__main__":
    main()
