"""Runs the stand-in, under `tools/test-cluster exec`, until the cluster ends."""

import os

from support.kube import Kube
from support.kubeflow import webhook
from support.kubeflow.controller import Controller

kube = Kube(os.environ["KUBECONFIG"])
webhook.serve(kube)
Controller(kube).run()
