defaults:
  - peano
  - _self_

app_name: peano tune
header: |
  usage: peano tune [KEY=VALUE ...]

  Search the space that the method and the model declare, and print the overrides to use.
  Each of tune.trials settings is trained on the levels below depth, and scored on depth.
  A key that you set is not searched.

    peano tune task=dyck1 method=ewc depth=3
    peano tune method=erm,vrex model=lstm tune.trials=12 hydra/launcher=joblib
