"""Paired runs over sample sizes."""

import json
from statistics import fmean

import pytest
from PIL import Image

from helpers import assert_refused, export, output, peano

SMALL = "task.examples=200", "task.test_examples=200", "train.max_steps=150", "logger=none"


def test_the_experiment_pairs_its_runs_and_draws_them(tmp_path):
    sizes = "sizes.target=0,20", "sizes.source=0,null", "seed=[0,1,2]"
    printed = output("run", "experiment=efficiency", *sizes, *SMALL, cwd=tmp_path)
    records = export(tmp_path)
    rows = {tuple(row[:2]): row for row in map(str.split, printed.splitlines())}
    for target in 0, 20:
        alone, helped = (
            [each for each in records if each["config"]["sizes"] == sizes]
            for sizes in ({"target": target, "source": source} for source in (0, None))
        )
        without, with_source = (fmean(each["risk"]["3"] for each in run) for run in (alone, helped))
        assert float(rows[str(target), "200"][4]) == pytest.approx(without / with_source, abs=0.005)
        assert {each["report"].get("examples", 0) for each in alone} == {target}
        assert {each["report"]["examples"] for each in helped} == {target + 400}
    (picture,) = tmp_path.glob("results/figures/*.png")
    assert str(picture) in printed
    assert Image.open(picture).width > 1000
    assert picture.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_every_paradigm_runs_with_levels_left_out(tmp_path):
    sweep = (
        "method=replay,progressive,prospective,successor_edit_rule",
        "sizes.target=0,9",
        "sizes.source=0,9",
    )
    brief = "train.max_steps=2", "seed=0", "task.test_examples=10"
    printed = output("run", "experiment=efficiency", *sweep, *SMALL, *brief, cwd=tmp_path)
    assert printed.count("Learning efficiency") == 4
    # The successor cannot learn from one level alone.
    assert len(export(tmp_path)) == 15


@pytest.mark.parametrize("seed", [[], ["--seed", "1"]])
def test_the_simulation_gives_the_theorys_figures_within_its_intervals(seed, tmp_path):
    arguments = "transfer-theory", "--format", "json", "--store", "unused", *seed
    figures = json.loads(output("reproduce", *arguments, cwd=tmp_path))
    assert [each["published"] for each in figures] == [0.4, 1.25, 0.5, *[1, 0] * 4]
    for each in figures:
        assert each["low"] <= each["published"] <= each["high"]
        assert each["low"] <= each["measured"] <= each["high"] < each["low"] + 0.03


def test_reproduce_prints_a_table_and_names_what_it_knows(tmp_path):
    assert "learning efficiency    1.25" in output("reproduce", "transfer-theory", cwd=tmp_path)
    assert_refused(peano("reproduce", "transfer", cwd=tmp_path), "nearest is 'transfer-theory'")
