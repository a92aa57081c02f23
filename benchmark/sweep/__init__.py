"""Planning a sweep and running its jobs."""
