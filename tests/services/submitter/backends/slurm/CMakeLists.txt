slipway_test(slurm_test SOURCES answers_test.cc assessment_test.cc DEPS slurm_backend)
