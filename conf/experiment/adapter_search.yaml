# @package _global_
# The adapter's settings, judged on training levels alone: learn from 1 to 3, and predict 4
defaults:
  - override /method: successor_adapter
  - override /tuned: none

depth: 3
horizon: 4

hydra:
  sweeper:
    params:
      task: dyck1,counting
      method.inducer.learning_rate: 0.003
      method.inducer.rank: 1,4,16
      method.inducer.adaptive: false,true
      method.inducer.label_share: 0,0.5,1
      seed: range(100,104)
