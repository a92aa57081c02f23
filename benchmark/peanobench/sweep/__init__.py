"""Running sweeps: `plan` checks them, `launch` starts jobs, and `worker` and `job` run one."""
