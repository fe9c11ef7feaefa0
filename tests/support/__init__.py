"""The harness of the tests that run real processes. tests/conftest.py has its fixtures."""
