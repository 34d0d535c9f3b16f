"""Order the jobs and run their steps."""
