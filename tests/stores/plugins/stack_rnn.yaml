# stack_rnn.yaml
kind: model
_target_: stack_rnn.StackRnn
description: An RNN with a soft stack
priors: A stack
hidden: 16
width: 2
