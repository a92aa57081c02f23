kind: successor
_target_: released.Drift
reads: weights
