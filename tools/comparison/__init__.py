"""Measures Slipway and its peers in one run, and compares them. tools/bench runs it.

Each scenario is a process that prints `figures`. `driver` runs the `scenarios` one at a time, so
that none takes CPU from another, and ends with the `ratios`.
"""
