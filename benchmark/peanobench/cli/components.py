"""The commands about tasks, models and methods: `list`, `new` and `check`."""

from peanobench.cli.arguments import Parser
from peanobench.cli.scaffold import write_package
from peanobench.config.catalogue import Catalogue
from peanobench.config.compose import config_errors_as_bad_input
from peanobench.config.hydra_private import Composer
from peanobench.config.plugins import GROUP_OF_KIND, plugin_folders, plugins, warn_of_faults
from peanobench.config.schema import MethodConfig, ModelConfig, RunConfig, TaskConfig
from peanobench.config.validation import check_task, checked_config, checked_seeds, incompatibility
from peanobench.data import FORMS
from peanobench.errors import BadInput, RunFailed
from peanobench.reporting.table import printable, table
from peanobench.sweep.overrides import check_groups, expand


def list_command(arguments: list[str]) -> None:
    """List the tasks, methods, models and experiments, and which go together."""
    parser = Parser("list", list_command.__doc__)
    parser.add_config_dir()
    with plugin_folders(parser.parse_args(arguments).config_dir):
        clashes = {key: clash for key in plugins().by_key if (clash := plugins().clash(key))}
        unusable, catalogue = warn_of_faults(in_use=clashes), Catalogue()
        components, experiments = catalogue.components(unusable), catalogue.experiments()
    tasks, methods, models = (components[group].values() for group in ("task", "method", "model"))
    together = [
        [task.name, method.name, ", ".join(fitting)]
        for task in tasks
        for method in methods
        if (fitting := [model.name for model in models if _fit(task, method, model)])
    ]
    sections = {
        "Tasks": [[each.name, each.form or "varies", each.description] for each in tasks],
        "Groups of related tasks": [
            [group, ", ".join(each.name for each in tasks if each.group == group)]
            for group in sorted({each.group for each in tasks})
        ],
        "Methods": [[each.name, each.paradigm, each.description] for each in methods],
        "Models": [[each.name, each.family, each.description] for each in models],
        "Experiments": [[*item] for item in experiments.items()],
        "What goes together": together,
    }
    print("\n\n".join(f"{heading}\n{table(rows)}" for heading, rows in sections.items()))
    if clashes:
        raise BadInput("\n".join(clashes.values()))


def _fit(task: TaskConfig, method: MethodConfig, model: ModelConfig) -> bool:
    """Tell whether the three go together. A task without a form reads sequences from files."""
    forms = [task.form] if task.form else [each for each in FORMS if each != "grid"]
    return not all(incompatibility(task.name, form, method, model) for form in forms)


def new_command(arguments: list[str]) -> None:
    """Write a small working plugin package to ./NAME, with its config and a test."""
    parser = Parser("new", new_command.__doc__)
    parser.add_argument("kind", choices=GROUP_OF_KIND)
    parser.add_argument("name", metavar="NAME", help="as in task=NAME; a successor is a method")
    parser.add_argument(
        "--from", dest="built_in", metavar="BUILTIN", help="start as a copy of this built-in"
    )
    options = parser.parse_args(arguments)
    commands = write_package(options.kind, options.name, options.built_in)
    print(f"The {options.kind} is in ./{options.name}. To run it:", *commands, sep="\n  ")


def check_command(arguments: list[str]) -> None:
    """Audit a task: its contract with the suite, and whether its levels are a progression."""
    # Imported late, so that `peano list` starts quickly.
    from peanobench.audit.audit import audit, report

    parser = Parser("check", check_command.__doc__)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="as for peano run")
    parser.add_config_dir()
    parser.add_argument(
        "--no-training", action="store_true", help="do not try whether one network generalises"
    )
    options = parser.parse_intermixed_args(arguments)
    with plugin_folders(options.config_dir), config_errors_as_bad_input():
        check_groups(options.overrides)
        composer = Catalogue().composer
        choices, seeds = expand(composer.loader, options.overrides)
        cases = [_case(composer, overrides, seeds) for overrides in choices]
    failures = []
    for number, (config, own_seeds) in enumerate(cases):
        found, title = audit(config, None if options.no_training else own_seeds), _title(config)
        print("\n" * bool(number) + report(title, found), flush=True)
        failures += [f"{title} fails: {printable(each.evidence)}" for each in found.failures]
    if failures:
        raise RunFailed("\n".join(failures))


def _case(
    composer: Composer, overrides: list[str], seeds: list[int] | None
) -> tuple[RunConfig, list[int]]:
    """Make the config and seeds of one audit: with `erm`, and at a depth that the task has."""
    # This also refuses a method that is broken, which is all that one can be named for here.
    horizon = checked_config(composer(["depth=1", *overrides])).horizon
    depth = min(composer(overrides).config.depth, horizon - 1)
    overrides = [each for each in overrides if not each.startswith(("method=", "method."))]
    own = [f"depth={depth}", *overrides, "method=erm", "tuned=none"]
    config = checked_config(composer(own))
    check_task(config)
    return config, checked_seeds([config.seed] if seeds is None else seeds)


def _title(config: RunConfig) -> str:
    path = f" task.path={config.task.data_path}" if config.task.data_path else ""
    cell = f"depth={config.depth} horizon={config.horizon}"
    return printable(f"task={config.task.name}{path} {cell}")
