kind: model
_target_: released.Summed
family: attention
