"""Parsing Graphviz's DOT language (https://graphviz.org/doc/info/lang.html) into nodes and edges.

A short file can stand for a huge graph: `{a b} -> {c d}` is four edges, and so on. Graphviz's own
parser builds it all before anything can be counted, and forgets the lines. This one applies the
limits as it goes. The tests compare the two.
"""

import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import pairwise
from typing import NamedTuple, NoReturn

from peanobench import limits
from peanobench.errors import BadInput

log = logging.getLogger(__name__)

# All other attributes are about drawing.
ATTRIBUTES = ("label", "shape", "peripheries", "style")
KEYWORDS = ("strict", "graph", "digraph", "subgraph", "node", "edge")
LETTER = r"[^\s\0-@\[-^`{-\x7f]"
TOKEN = re.compile(
    rf"""(?:\s++|(?://|\#)[^\n]*+|/\*.*?\*/)*+
    (?:"(?P<quoted>(?:[^"\\]++|\\.)*+)"
      |(?P<name>{LETTER}(?:{LETTER}|[0-9])*+|(?>-?(?:[0-9]+\.?[0-9]*|\.[0-9]+))(?!{LETTER}|\.))
      |(?P<mark>->|--|.|\Z))""",
    re.S | re.X,
)
# Graphviz undoes only these escapes. It leaves the rest to whatever draws the text.
ESCAPES = {'\\"': '"', "\\\n": ""}


class Node(NamedTuple):
    """`line` is where its label or shape was last set, or else where it is first named."""

    line: int
    label: str = ""
    shape: str = ""
    peripheries: str = ""
    style: str = ""


class Edge(NamedTuple):
    line: int
    tail: str
    head: str
    label: str
    style: str


class Graph(NamedTuple):
    """A parsed file, with default attributes filled in. Text keeps all escapes but for quotes."""

    file: str
    nodes: dict[str, Node]
    edges: list[Edge]

    def place(self, item: Node | Edge) -> str:
        return f"{self.file}, line {item.line}"


def parse(text: str, file: str) -> Graph:
    """Parse the first graph in `text`. `file` names it in messages.

    Unlike Graphviz, this keeps parallel edges in a strict graph: each may be a transition.
    """
    return _Parser(text, file).graph()


class _Token(NamedTuple):
    """`kind` is "name", "quoted" or "html", or the keyword or mark itself, or "" at the end."""

    kind: str
    text: str
    line: int


def _tokens(text: str) -> Iterator[_Token]:
    start = end = 0
    line = 1
    while found := TOKEN.match(text, end):
        kind = str(found.lastgroup)
        line += text.count("\n", start, found.start(kind))
        (start, end), value = (found.start(kind), found.end()), found[kind]
        if kind == "quoted":
            value = re.sub(r"(?s)\\.", lambda each: ESCAPES.get(each[0], each[0]), value)
        elif value == "<" and (close := _end_of_html(text, start)):
            kind, value, end = "html", text[end : close - 1], close
        elif kind == "mark" or value.lower() in KEYWORDS:
            kind = value.lower()
        yield _Token(kind, value, line)


def _end_of_html(text: str, start: int) -> int | None:
    depth = 0
    for bracket in re.compile("[<>]").finditer(text, start):
        if not (depth := depth + (1 if bracket[0] == "<" else -1)):
            return bracket.end()
    return None


def _without_markup(html: str) -> str:
    return re.sub(r"<[^<>]*>", "", re.sub(r"(?i)<br\b[^<>]*>", r"\\n", html))


@dataclass
class _Scope:
    """The graph or a subgraph. One with a name can be opened again, and keeps all of this."""

    defaults: dict[str, dict[str, str]] = field(default_factory=dict)
    nodes: dict[str, None] = field(default_factory=dict)
    subgraphs: dict[str, "_Scope"] = field(default_factory=dict)


class _Parser:
    def __init__(self, text: str, file: str) -> None:
        self._graph, self._tokens = Graph(file, {}, []), _tokens(text)
        self._last = self._next = next(self._tokens)
        self._open = [_Scope()]
        self._members = self._open_quote = 0
        self._other_attributes = {"xlabel"}

    def graph(self) -> Graph:
        file = self._graph.file
        if not self._next.kind:
            raise BadInput(f"{file} is not DOT: it holds no graph")
        self._skip("strict")
        if self._next.kind == "graph":
            raise BadInput(f"{file} is an undirected graph; an automaton is a digraph")
        self._take("digraph")
        if self._next.kind != "{":
            self._text()
        self._body()
        self._skip(";")
        if self._skip("strict", "digraph", "graph"):
            log.warning("warning: %s, line %d: only the first graph is read", file, self._last.line)
        else:
            self._take("")
        return self._graph

    # The grammar.

    def _body(self) -> None:
        self._take("{")
        while not self._skip("}"):
            self._statement()
            self._skip(";")

    def _statement(self) -> None:
        line = self._next.line
        if self._skip("graph", "node", "edge"):
            defaults = self._open[-1].defaults.setdefault(self._last.kind, {})
            if self._next.kind != "[":
                self._refuse()
            defaults.update(self._attributes())
            return
        first = None if self._next.kind in ("subgraph", "{") else self._text()
        if first is not None and self._skip("="):
            self._text()
            return
        ends = [self._end(first)]
        while self._skip("->"):
            ends.append(self._end())
        attributes = self._attributes()
        if len(ends) > 1:
            self._add_edges(ends, attributes, line)
        elif first is not None and attributes:
            for name in ends[0]:
                self._graph.nodes[name] = self._graph.nodes[name]._replace(line=line, **attributes)

    def _end(self, first: str | None = None) -> dict[str, None]:
        """Read one end of an edge, which is a subgraph or a list of nodes, and give its nodes."""
        if first is None and self._next.kind in ("subgraph", "{"):
            return self._subgraph()
        names = {self._node(self._text() if first is None else first): None}
        while self._skip(","):
            names[self._node(self._text())] = None
        return names

    def _subgraph(self) -> dict[str, None]:
        self._limit(len(self._open), limits.MAX_DOT_NESTING, "subgraphs inside each other")
        self._count_member()
        scope = _Scope()
        if self._skip("subgraph") and self._next.kind != "{":
            scope = self._open[-1].subgraphs.setdefault(self._text(), scope)
        self._open.append(scope)
        self._body()
        return self._open.pop().nodes

    def _node(self, name: str) -> str:
        nodes = self._graph.nodes
        if name not in nodes:
            self._limit(len(nodes) + 1, limits.MAX_DOT_STATES, "states")
            nodes[name] = Node(self._last.line, **self._defaults("node"))
        for scope in reversed(self._open[1:]):
            if name in scope.nodes:
                break
            self._count_member()
            scope.nodes[name] = None
        # A port says where on the node an edge is drawn.
        while self._skip(":"):
            self._text()
        return name

    def _add_edges(self, ends: list[dict[str, None]], own: Mapping[str, str], line: int) -> None:
        edges, attributes = self._graph.edges, {**self._defaults("edge"), **own}
        label, style = attributes.get("label", ""), attributes.get("style", "")
        for tails, heads in pairwise(ends):
            self._limit(len(edges) + len(tails) * len(heads), limits.MAX_DOT_EDGES, "edges")
            if tails and heads:
                edges += (Edge(line, tail, head, label, style) for tail in tails for head in heads)

    def _defaults(self, kind: str) -> dict[str, str]:
        inward = (scope.defaults[kind] for scope in self._open if kind in scope.defaults)
        return {name: value for each in inward for name, value in each.items()}

    def _attributes(self) -> dict[str, str]:
        found = {}
        while self._skip("["):
            while not self._skip("]"):
                name = self._text()
                self._take("=")
                is_html, value = self._next.kind == "html", self._text()
                if name in ATTRIBUTES:
                    found[name] = _without_markup(value) if is_html else value
                elif name not in self._other_attributes:
                    self._other_attributes.add(name)
                    self._warn_if_misspelt(name)
                self._skip(",", ";")
        return found

    def _text(self) -> str:
        parts = [self._take("name", "quoted", "html")]
        while self._last.kind != "name" and self._skip("+"):
            parts.append(self._take("quoted", "html"))
        return "".join(parts)

    # Tokens, limits and messages.

    def _skip(self, *kinds: str) -> bool:
        if self._next.kind not in kinds:
            return False
        self._last, self._next = self._next, next(self._tokens)
        if self._next.kind == "quoted" and "\n" in self._next.text:
            self._open_quote = self._next.line
        return True

    def _take(self, *kinds: str) -> str:
        if not self._skip(*kinds):
            self._refuse()
        return self._last.text

    def _refuse(self) -> NoReturn:
        _, text, line = self._next
        cause = f"near {text[:40]!r}" if self._next.kind else "where the file ends"
        if self._open_quote:
            cause += f"; is a quote missing in line {self._open_quote}?"
        raise BadInput(f"{self._graph.file} is not DOT: syntax error in line {line}, {cause}")

    def _count_member(self) -> None:
        self._members += 1
        self._limit(self._members, limits.MAX_DOT_MEMBERS, "subgraphs and nodes in subgraphs")

    def _limit(self, count: int, limit: int, what: str) -> None:
        if count > limit:
            place = f"{self._graph.file}, line {self._last.line}"
            raise BadInput(f"{place}: the graph is past the limit of {limit:,} {what}")

    def _warn_if_misspelt(self, name: str) -> None:
        if meant := get_close_matches(name.lower(), ATTRIBUTES, n=1, cutoff=0.8):
            message = "warning: %s, line %d: the attribute %r is ignored; did you mean %r?"
            log.warning(message, self._graph.file, self._last.line, name, *meant)
