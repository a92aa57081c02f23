defaults:
  - /hydra/job_logging/peano@_here_
