"""Methods, composed of learners, extractors and inducers."""
