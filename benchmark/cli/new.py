"""Write a small working plugin package to ./NAME, with its config and a test."""

from peanobench.cli.arguments import Parser
from peanobench.config.plugins import GROUP_OF_KIND
from peanobench.scaffold.package import write_package


def main(arguments: list[str]) -> None:
    parser = Parser("new", __doc__)
    parser.add_argument("kind", choices=GROUP_OF_KIND)
    parser.add_argument("name", metavar="NAME", help="as in task=NAME; a successor is a method")
    parser.add_argument(
        "--from", dest="built_in", metavar="BUILTIN", help="start as a copy of this built-in"
    )
    options = parser.parse_args(arguments)
    commands = write_package(options.kind, options.name, options.built_in)
    print(f"The {options.kind} is in ./{options.name}. To run it:", *commands, sep="\n  ")
