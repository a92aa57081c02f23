"""The page, opened from a file in Chromium."""

import json
import os
import re
import shlex

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from board_helpers import AWKWARD, put
from helpers import ROOT, export, output, program
from peanobench.programs.language import digits_of
from peanobench.utils import stream
from program_helpers import answers_of, random_program

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--window-size=1400,900"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
DYCK = "dyck1, depth 3"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    real = "method=successor_rpni", "depth=3", "seed=range(5)", "task.examples=1000", "logger=none"
    output("run", *real, "model.hidden=7", cwd=folder)
    for task in "task=dyck1 task.examples=1000", "task=counting":
        put(folder, f"{task} depth=3 method=erm", [0, 0, 1, 1, 1], steps=900)
        put(folder, f"{task} depth=3 method=replay", [0.2] * 5, steps=12000)
    put(folder, "task.examples=1000 depth=3 method=vrex", [None])
    for name in AWKWARD:
        put(folder, "depth=3 method=erm", [0.5], names={"task": name, "method": name}, reason=name)
    output("leaderboard", "--out", "out", "--format", "html", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS + ["--no-sandbox"] * as_root:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def page(browser, folder):
    browser.get("about:blank")
    browser.get((folder / "out/index.html").as_uri())
    yield browser
    assert browser.get_log("browser") == []


def every(parent, selector):
    return [each for each in parent.find_elements(By.CSS_SELECTOR, selector) if each.is_displayed()]


def section(page, title):
    return page.find_element(By.XPATH, f"//main/section[h2='{title}']")


def rows(page, title):
    return [each.text for each in every(section(page, title), "tbody th")]


def test_it_is_one_file_that_asks_for_nothing(page, folder):
    assert [path.name for path in (folder / "out").iterdir()] == ["index.html"]
    text = (folder / "out/index.html").read_text("utf-8")
    assert all(target == "#" for target in re.findall(r"""(?:href="|src="|url\()(.)""", text))
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_sorting_is_by_value_and_leaves_empty_cells_last(page):
    def sort(heading):
        section(page, DYCK).find_element(By.XPATH, f".//button[.='{heading}']").click()
        return [name.partition("/")[0] for name in rows(page, DYCK)[:4]]

    assert sort("steps") == ["successor_rpni", "erm", "replay", "vrex"]
    assert sort("steps") == ["replay", "erm", "successor_rpni", "vrex"]
    assert sort("DGR") == ["successor_rpni", "replay", "erm", "vrex"]
    assert sort("DGR") == ["erm", "replay", "successor_rpni", "vrex"]
    assert [each.text for each in every(page, "[aria-sort=descending]")] == ["DGR"]


def test_filtering_by_text_paradigm_and_task(page):
    (search := page.find_element(By.ID, "search")).send_keys("ERM rnn")
    assert rows(page, DYCK) == rows(page, "counting, depth 3") == ["erm/rnn"]
    search.clear()
    Select(page.find_element(By.ID, "paradigm")).select_by_visible_text("lifelong")
    assert rows(page, DYCK) == ["replay/rnn"]
    Select(page.find_element(By.ID, "task")).select_by_visible_text("counting")
    assert [each.text for each in every(page, "h2")] == ["counting, depth 3"]


def test_a_cell_leads_to_its_records_curves_automata_and_command(page, folder):
    overall = section(page, "Overall")
    overall.find_element(By.XPATH, ".//tr[th='successor_rpni']//a[.='0.000']").click()
    (cell,) = every(page, "section")
    ids = [record["id"] for record in export(folder) if record["method"] == "successor_rpni"]
    assert [each.text for each in every(cell, "td code")] == ids

    def drawn(use, shape):
        return page.find_elements(By.CSS_SELECTOR, f"{use.get_dom_attribute('href')} {shape}")

    assert len(drawn(cell.find_element(By.CSS_SELECTOR, ".chart svg use"), ".seed")) == 5
    # Level m is a chain of m + 1 states, of which one accepts; and an arrow marks the start.
    automata = cell.find_elements(By.CSS_SELECTOR, ".automata use")
    assert [len(drawn(each, "circle")) for each in automata] == [3, 4, 5]
    assert [len(drawn(each, "path")) for each in automata] == [3, 5, 7]
    assert "go to a new state" in cell.text

    _, *command = shlex.split(cell.find_element(By.CLASS_NAME, "command").text)
    plan = output(*command, "dry_run=true", cwd=folder)
    assert plan.endswith("seeds to run [], in the store [0, 1, 2, 3, 4]\n")
    page.back()
    assert overall.is_displayed()


def test_names_stay_text(page):
    assert len(page.find_elements(By.TAG_NAME, "script")) == 1
    assert not page.find_elements(By.TAG_NAME, "b")
    titles = [each.text for each in every(page, "h2")]
    assert all(f"{name}, depth 3" in titles for name in AWKWARD)
    assert "1 crashed (OSError: <b>no</b> luck)" in section(page, DYCK).text
    Select(page.find_element(By.ID, "task")).select_by_visible_text(AWKWARD[0])
    page.find_element(By.LINK_TEXT, f"{AWKWARD[0]}/rnn").click()
    (command,) = every(page, ".command")
    assert f'task="{AWKWARD[0]}"' in shlex.split(command.text)


def test_paradigms_differ_in_more_than_colour(page):
    keys = section(page, DYCK).find_elements(By.CSS_SELECTOR, "figcaption .mean")
    assert len({each.value_of_css_property("stroke-dasharray") for each in keys}) == len(keys) == 3


def test_a_learned_program_runs_on_what_the_reader_types(browser, tmp_path):
    own = "task=rotate", "method=successor_program", "task.examples=100", "horizon=6"
    output("run", *own, "logger=none", cwd=tmp_path)
    output("leaderboard", "--out", "out", "--format", "html", cwd=tmp_path)
    browser.get((tmp_path / "out/index.html").as_uri())
    browser.find_element(By.PARTIAL_LINK_TEXT, "successor_program").click()
    word, level, answer = every(browser, "form.program input, form.program output")
    word.send_keys("abbbbbbabb")
    assert answer.text == "Answer: bbabbabbbb"
    level.clear()
    level.send_keys("51")
    assert answer.text == "Answer: bbbbbbabba"
    word.send_keys("<")
    assert answer.text.startswith("Unknown symbol <")
    assert browser.get_log("browser") == []


def test_the_page_and_the_package_run_random_programs_alike(browser):
    rng, cases, wanted = stream("programs"), [], []
    for _ in range(300):
        own, level = random_program(rng), int(rng.integers(1, 5))
        words = ["".join(rng.choice(list("0011+"), rng.integers(9))) for _ in range(5)]
        state = own.state() | {"digits": digits_of(own.space)}
        cases += [[state, list(map("01+".index, word)), level] for word in words]
        labels = len(own.space.labels or ()) or np.inf
        found = answers_of(own, words, level)
        wanted += [
            None if each is None or max(each, default=0) >= labels else each for each in found
        ]
    source = ROOT / "benchmark/peanobench/reporting/leaderboard/templates/program.js"
    script = f"{source.read_text()}; return JSON.parse(arguments[0]).map((each) => run(...each))"
    assert browser.execute_script(script, json.dumps(cases, default=np.ndarray.tolist)) == wanted
    assert sum(map(bool, wanted)) > 500
