"""peano tune: one search for every method, on training levels alone."""
