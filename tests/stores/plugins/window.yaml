kind: method
_target_: released.Window
paradigm: lifelong
stages: 2
window: 2
