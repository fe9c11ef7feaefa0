"""A stand-in for Kubeflow's training operator, v1.9, which no registry has as a program.

It admits jobs, creates their pods and services and writes their status as the operator does,
quirks included. It models what Slipway relies on, and its webhook refuses a job that needs more.
"""

# A label of a namespace that changes what the stand-in does there. The test is then free to
# write a job's status itself.
MODE = "stand-in.slipway.io/mode"
# Nothing at all.
ABSENT = "absent"
# Pods and services, but no status.
SILENT = "silent"
