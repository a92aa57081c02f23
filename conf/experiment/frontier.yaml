# @package _global_
# The tasks that the leaderboard leaves out, with a method or two of each paradigm: five seeds
hydra:
  sweeper:
    params:
      task: dyck1_paper,anbn,dyck2,reverse,addition,binary,decoy
      method: erm,finetune,replay,prospective,successor_rpni,chance
      seed: range(5)
    also:
      # As the first release had it, with the edit rule alone.
      - method: successor
        method.programs: false
      # The strongest baselines on dyck1.
      - method: erm
        model: lstm,transformer
