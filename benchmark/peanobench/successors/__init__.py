"""Inductive learners: from the models of levels 1..k to a successor."""
