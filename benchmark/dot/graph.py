"""A DOT file as nodes and edges, by Graphviz's own parser."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple

from pygraphviz import AGraph, DotError
from pygraphviz import graphviz as cgraph

from peanobench import limits
from peanobench.errors import BadInput
from peanobench.io.files import read_text


class Node(NamedTuple):
    label: str
    shape: str
    peripheries: str


class Edge(NamedTuple):
    tail: str
    head: str
    label: str
    style: str


class Graph(NamedTuple):
    """Default attributes are filled in. Text is as DOT spells it, but for the escape of quotes."""

    nodes: dict[str, Node]
    edges: list[Edge]


def read_graph(file: str) -> Graph:
    parsed = _parse(file)
    if not parsed.is_directed():
        raise BadInput(f"{file} is an undirected graph; an automaton is a digraph")
    if parsed.number_of_edges() > limits.MAX_DOT_EDGES:
        raise BadInput(f"{file} is past the limit of {limits.MAX_DOT_EDGES:,} edges")
    # AGraph's own iterators fail on a node named "", which is a common way to mark the start.
    graph = Graph({}, [])
    node = cgraph.agfstnode(parsed.handle)
    while node is not None:
        graph.nodes[_name(node)] = Node(*_attributes(node, Node._fields))
        edge = cgraph.agfstout(parsed.handle, node)
        while edge is not None:
            ends = _name(node), _name(cgraph.aghead(edge))
            graph.edges.append(Edge(*ends, *_attributes(edge, Edge._fields[2:])))
            edge = cgraph.agnxtout(parsed.handle, edge)
        node = cgraph.agnxtnode(parsed.handle, node)
    return graph


def _parse(file: str) -> AGraph:
    # A strict graph would keep only one of two transitions between the same states.
    text = re.sub(r"(?i)\bstrict(?=\s+digraph)", "", read_text(file, limits.MAX_DOT_CHARACTERS))
    with _errors_captured() as errors:
        try:
            graph = AGraph()
            graph.from_string(text)
            return graph
        except DotError:
            errors.seek(0)
            cause = re.search(r"Error: (.*)", errors.read())
    raise BadInput(f"{file} is not DOT: {cause[1][:200] if cause else 'it holds no graph'}")


@contextmanager
def _errors_captured() -> Iterator[IO[str]]:
    """The parser is in C, and tells what is wrong only on standard error."""
    sys.stderr.flush()
    saved = os.dup(2)
    with TemporaryFile("w+", errors="replace") as errors:
        os.dup2(errors.fileno(), 2)
        try:
            yield errors
        finally:
            os.dup2(saved, 2)
            os.close(saved)


def _name(node: Any) -> str:
    """Graphviz keeps no name that is empty or begins with "%"."""
    name = cgraph.agnameof(node)
    return f"%{int(node)}" if name is None else str(name.decode())


def _attributes(item: Any, names: tuple[str, ...]) -> list[str]:
    return [(cgraph.agget(item, name.encode()) or b"").decode() for name in names]
