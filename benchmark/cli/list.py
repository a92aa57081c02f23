"""List the tasks, methods, models and experiments, and which go together."""

from peanobench.cli.arguments import Parser
from peanobench.config.catalogue import Catalogue
from peanobench.config.plugins import plugin_folders, plugins, warn_of_faults
from peanobench.config.schema import MethodConfig, ModelConfig, TaskConfig
from peanobench.config.validation import incompatibility
from peanobench.data import FORMS
from peanobench.errors import BadInput
from peanobench.reporting.table import table


def main(arguments: list[str]) -> None:
    parser = Parser("list", __doc__)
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
        "Methods": [[each.name, each.paradigm, each.description] for each in methods],
        "Models": [[each.name, each.family, each.description] for each in models],
        "Experiments": [[*item] for item in experiments.items()],
        "What goes together": together,
    }
    print("\n\n".join(f"{heading}\n{table(rows)}" for heading, rows in sections.items()))
    if clashes:
        raise BadInput("\n".join(clashes.values()))


def _fit(task: TaskConfig, method: MethodConfig, model: ModelConfig) -> bool:
    """A task without a form takes it from its data, which is words."""
    forms = [task.form] if task.form else [each for each in FORMS if each != "grid"]
    return not all(incompatibility(task.name, form, method, model) for form in forms)
