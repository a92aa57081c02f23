"""What the commands' argument parsers share."""

import argparse
from typing import NoReturn

from peanobench.errors import BadInput
from peanobench.leaderboard.selection import Selection, select
from peanobench.store.store import Store


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(prog=f"peano {command}", description=description, allow_abbrev=False)

    def add_config_dir(self) -> None:
        self.add_argument(
            "--config-dir",
            "-cd",
            action="append",
            default=[],
            metavar="DIR",
            help="a folder with your own tasks, models or methods",
        )

    def add_store(self) -> None:
        self.add_argument(
            "--store", type=Store, default="results", metavar="DIR", help="default: results"
        )

    def add_selection(self) -> None:
        self.add_argument(
            "--store",
            type=Store,
            action="append",
            metavar="DIR",
            help="give it once for each store; default: results",
        )
        self.add_argument(
            "--published", action="store_true", help="add the records that ship with peanobench"
        )
        self.add_argument(
            "--where",
            action="append",
            default=[],
            metavar="KEY=VALUE",
            help="such as task=dyck1,counting, model.hidden=16 or method!=oracle; may be repeated",
        )

    def add_id(self) -> None:
        self.add_argument("id", metavar="ID", help="a record's id, or enough of its beginning")

    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}\nSee {self.prog} --help.")


def selection_of(options: argparse.Namespace) -> Selection:
    usual = Store("results")
    by_default = [] if options.published and not usual.root.exists() else [usual]
    return select(options.store or by_default, options.where, options.published)
