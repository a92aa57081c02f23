model_checkpoint:
  _target_: lightning.pytorch.callbacks.ModelCheckpoint
  monitor: val/risk
  save_top_k: 1
  save_last: true
  # null is STORE/logs/ID/network_N/checkpoints.
  dirpath: null
  _schema_:
    monitor: {type: str | null, id: false}
    save_top_k: {type: int, range: [-1, 100_000_000], id: false}
    save_last: {type: bool, id: false}
    dirpath: {type: str | null, id: false}
