# @package _global_
# The runs behind peano reproduce model-successors, at the paper's settings
defaults:
  - override /task: dyck1_paper
  - override /tuned: none

task:
  examples: 100000
  corruptions: [0.15, 0.2, 0.3, 0.35]

train:
  early_stop: false

hydra:
  sweeper:
    # Experiment 1: each level alone. The length controls end at 40 and at 60 symbols.
    params:
      method: erm
      depth: 1,2,3,4
      sizes.source: 0
      horizon: 14,24
      seed: range(5)
    also:
      # Experiment 2
      - method: finetune
        depth: 4
        sizes.source: "null"
        horizon: 5
        train.max_steps: 10000
      # Experiment 3
      - method: successor_lm
        depth: 4
        sizes.source: "null"
        horizon: 52
        method.inducer.steps: 300
        method.inducer.cell: rnn,gru,lstm
        method.inducer.shuffle_rules: false,true
        method.inducer.pointer: none,names
