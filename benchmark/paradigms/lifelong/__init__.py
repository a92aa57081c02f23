"""Lifelong methods: a stage for each level, in order, each going on from the last."""
