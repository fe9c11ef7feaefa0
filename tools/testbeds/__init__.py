"""Real systems for tests to run against."""
