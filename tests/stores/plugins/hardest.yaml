# hardest.yaml
kind: method
_target_: hardest.Hardest
description: One network, trained on the hardest examples of each batch
paradigm: invariance
told_level: false
share: 0.5
learning_rate: ${train.learning_rate}
