# Extraction only asks a network for answers, so any model of sequences will do.
defaults:
  - recurrent
