kind: model
_target_: released.nn.GRU
batch_first: true
