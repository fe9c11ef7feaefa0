slipway_library(kubeflow_render
  SOURCES conditions.cc training_jobs.cc
  DEPS kubernetes_render)
