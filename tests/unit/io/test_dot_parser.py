"""The parser of DOT, against Graphviz's own, and on short files that stand for huge graphs."""

import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pygraphviz import AGraph

from peanobench import limits
from peanobench.errors import BadInput
from peanobench.io.dot_parser import parse

names = st.sampled_from(
    ["a", '"a"', "<e>", "b", "b:n", 'b:"p":sw', "é_1", "-1.5", ".5", '"node"', '"c" + "d"', "cd"]
)
values = st.sampled_from(
    ["x", "7", '""', r'"\""', r'"\\"', r'"p\nq"', '"p\\\nq"', '"// ] #"', "<y>"]
)
pairs = st.tuples(st.sampled_from(["label", '"label"', "shape", "color"]), values).map("=".join)
lists = st.builds(str.join, st.sampled_from(" ,;"), st.lists(pairs, max_size=2)).map("[{}]".format)
attributes = st.lists(lists, max_size=2).map("".join)
gaps = st.sampled_from([" ", "\n", ";", " /* a -> { */ ", ' // "\n', "\n# 1\n"])


def bodies(subgraphs):
    nodes = st.lists(names, min_size=1, max_size=2).map(", ".join)
    chains = st.lists(nodes | subgraphs, min_size=1, max_size=3).map(" -> ".join)
    defaults = st.tuples(st.sampled_from(["node", "EDGE", "graph"]), lists).map(" ".join)
    statements = st.tuples(chains, attributes).map(" ".join) | defaults | st.just("rankdir=LR")
    return st.lists(st.tuples(statements, gaps).map("".join), max_size=4).map(" ".join)


def wrapped(inner):
    heads = st.sampled_from(["", "subgraph", "subgraph s", "subgraph t"])
    return st.builds("{} {{{}}}".format, heads, bodies(inner))


@settings(max_examples=40)
@given(bodies(st.recursive(wrapped(st.nothing()), wrapped, max_leaves=3)))
def test_random_files_are_the_graphs_that_graphviz_reads(body):
    text = f"digraph g {{{body}}}"
    ours, theirs = parse(text, "g.dot"), AGraph(string=text)

    def attribute(item, name):
        return (item.attr[name] or "").replace(r"\N", "")

    assert {name: (node.label, node.shape) for name, node in ours.nodes.items()} == {
        node: (attribute(node, "label"), attribute(node, "shape")) for node in theirs.nodes()
    }
    assert {(edge.tail, edge.head, edge.label) for edge in ours.edges} == {
        (*edge, attribute(edge, "label")) for edge in theirs.edges_iter()
    }


def many(pattern, n):
    return " ".join(map(pattern.format, range(n)))


A, B = many("a{}", 400), many("b{}", 400)
HUGE = {
    "two sets": (f"{{{many('a{}', 4000)}}} -> {{{many('b{}', 4000)}}}", "100,000 edges"),
    "two lists": (f"{A.replace(' ', ',')} -> {B.replace(' ', ',')}", "100,000 edges"),
    "named": (f"subgraph s {{{A}}} subgraph s {{}} -> subgraph s {{}}", "100,000 edges"),
    "nested": (f"{{{{{A}}} {{{{{B}}}}}}} -> {{{{{A}}}}}", "100,000 edges"),
    "a chain": (f"subgraph s {{{A}}} x" + " -> subgraph s {} -> x" * 200, "100,000 edges"),
    "repeated": (f"subgraph s {{{A}}}" + " x -> subgraph s {}" * 300, "100,000 edges"),
    "deep": ("{" * 5000 + "}" * 5000, "100 subgraphs inside"),
    "deep and wide": ("{" * 90 + many("a{}", 3000) + "}" * 90, "9,000 subgraphs and nodes"),
    "nodes": (many("a{}", 10_001), "10,000 states"),
}


@pytest.mark.parametrize(("body", "limit"), HUGE.values(), ids=list(HUGE))
def test_a_huge_graph_is_refused_before_it_is_built(body, limit, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOT_MEMBERS", 9000)
    tracemalloc.start()
    try:
        with pytest.raises(BadInput, match=f"g.dot, line 2: .* limit of {limit}"):
            parse(f"digraph {{\n{body}}}", "g.dot")
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "line",
    ["a -> ", "a -> 1b", "a -- b", "a [label=]", 'a [label="x]', "a [label=<x]", "} a {", "/*"],
)
def test_a_syntax_error_is_told_with_its_line(line):
    with pytest.raises(BadInput, match=r"g\.dot is not DOT: syntax error in line 4"):
        parse(f'digraph {{ /*\n*/ x [label="\n"]\n{line} }}', "g.dot")


def test_a_second_graph_is_not_dropped_in_silence(caplog):
    assert list(parse("digraph { a }\ndigraph { b }", "g.dot").nodes) == ["a"]
    assert "g.dot, line 2: only the first graph is read" in caplog.text
