# shift.yaml
kind: successor
_target_: shift.Shift
description: Moves the end of a chain on by one
priors: Each level is a chain, one state longer
min_depth: 3
