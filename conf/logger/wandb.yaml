_target_: peanobench.reporting.loggers.WandbLogger
mode: offline
project: peanobench
entity: null
# Whether a run starts with its training, and gets live curves. null is true when online.
live: null

_schema_:
  mode: {type: str, choices: [offline, online]}
  project: {type: str}
  entity: {type: str | null}
  live: {type: bool | null}
