# @package _global_
# The successor and its best rivals, with few examples and with wrong labels
hydra:
  sweeper:
    params:
      task: dyck1,anbn,dyck2,counting
      task.examples: 100
      task.label_noise: 0.02
      method: successor
      seed: range(10)
    also:
      - task.examples: 10,30,1000
        seed: range(5)
      - task.label_noise: 0,0.1,0.2
        seed: range(5)
      - method: successor_edit_rule
        seed: range(5)
      - task: dyck1,anbn,dyck2
        method: erm
        model: stack_rnn
        task.examples: 10,30,100,1000
        seed: range(5)
      - task: dyck1,anbn,dyck2
        method: erm
        model: stack_rnn
        task.label_noise: 0,0.1,0.2
        seed: range(5)
      - task: counting
        method: erm
        model: accumulator
        task.examples: 10,30,100,1000
        seed: range(5)
      - task: counting
        method: erm
        model: accumulator
        task.label_noise: 0,0.1,0.2
        seed: range(5)
