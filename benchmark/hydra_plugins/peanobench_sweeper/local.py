"""The default launcher."""

from hydra._internal.core_plugins.basic_launcher import BasicLauncher


class LocalLauncher(BasicLauncher):
    """One job after another, unless `peanobench.sweep.launch` hands them to joblib."""

    def __init__(self, cores: int | None) -> None:
        super().__init__()
        self.cores = cores
