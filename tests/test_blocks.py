"""Stacks of blocks: the networks, their training, and the block that succeeds them."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from helpers import risk_on, same_weights
from maze_helpers import as_grid, serpent
from peanobench.core.data import Batch, wrong_examples
from peanobench.core.protocols import Lesson
from peanobench.core.randomness import stream
from peanobench.learners.blocks import BlockLearner
from peanobench.learners.network import Network, seeded_torch
from peanobench.mazes.solver import solve
from peanobench.models.conv import Conv
from peanobench.models.message_passing import MessagePassing
from peanobench.paradigms.deep_thinking import DeepThinking
from peanobench.paradigms.on_weights import OnWeights
from peanobench.successors.block.inducer import BlockInducer
from peanobench.tasks.mazes import Mazes
from toy_tasks import Invert

TASK, DEPTH, FAR = Mazes(), 4, 60
SPACE, MESSAGES = TASK.space, MessagePassing(32, noise=2.0, persistence=4.0)
SETTINGS = {
    "max_steps": 1500,
    "attempt_steps": 300,
    "batch_size": 16,
    "learning_rate": 0.01,
    "weight_decay": 0.01,
    "clip_norm": 1.0,
}
architectures = pytest.mark.parametrize("model", [MESSAGES, Conv(8)], ids=["messages", "conv"])


def learner(model=MESSAGES, **changes):
    return BlockLearner(model, **SETTINGS | {"early_stop": True, "head_steps": 80} | changes)


def inducer(signal="labels", copy_last=False, **changes):
    return BlockInducer(signal, copy_last, **SETTINGS | changes)


def levels(depth, n=500):
    return {level: TASK.sample(level, n, stream(level)) for level in range(1, depth + 1)}


def risk(hypothesis, level):
    return risk_on(hypothesis, TASK.sample_test(level, 50, stream("test", level)))


@pytest.fixture(scope="module")
def solution():
    outcome = OnWeights(learner(), inducer()).fit(SPACE, {0: levels(DEPTH)})[0]
    assert outcome.failed_stage is None
    return outcome.value


@pytest.fixture(scope="module")
def by_hand():
    """Send if marked, or if a bit came in by another doorway. The path is where two bits meet."""
    stack = learner(MessagePassing(2, noise=0.0, persistence=0.0)).build(SPACE, 1)
    weights = {
        "blocks.0.layers.0.weight": [[0, 0, 1, 1, 0, -1, 1], [0] * 7],
        "blocks.0.layers.0.bias": [0, 0],
        "blocks.0.layers.2.weight": [[1, 0]],
        "blocks.0.layers.2.bias": [-0.5],
        "head.layers.0.weight": [[0, 0, 2, 2, 1]] * 2,
        "head.layers.0.bias": [-1, -2],
        "head.layers.2.weight": [[0, 0], [1, -1]] * 2,
        "head.layers.2.bias": [0.75, 0] * 2,
    }
    stack.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    return lambda times: Network(stack.bare().grown(stack.blocks[0], times), SPACE)


@pytest.mark.parametrize("level", [1, 5, 33])
def test_a_block_written_by_hand_needs_as_many_applications_as_the_level(by_hand, level):
    assert [risk(by_hand(times), level) for times in (level - 1, level, None)] == [1, 0, 0]


def test_without_a_level_the_cap_allows_the_longest_path_there_is(by_hand):
    grids = as_grid(serpent(11))[None]
    assert np.array_equal(by_hand(None)(grids), solve(grids))


def test_a_block_that_never_settles_stops_at_the_cap():
    stack = learner(MessagePassing(2, noise=0.0, persistence=-1000.0)).build(SPACE, 1)
    inputs = torch.tensor(as_grid(serpent(3))[None])
    capped, before, at_cap = (
        stack.bare().grown(stack.blocks[0], times).final_state(inputs)[1] for times in (None, 8, 9)
    )
    assert torch.equal(capped, at_cap)
    assert not torch.equal(capped, before)


CONTEXTS = {
    "none": lambda cells: None,
    "for each grid": lambda cells: torch.randn(cells[0], 3),
    "of few values": lambda cells: torch.randint(3, (*cells, 3)) / 2,
    "of many values": lambda cells: torch.randn(*cells, 3),
}


@pytest.mark.parametrize("kind", CONTEXTS)
@pytest.mark.parametrize("seed", range(3))
def test_the_lookup_tables_give_what_the_networks_do(kind, seed):
    inputs = torch.tensor(TASK.sample(3, 4, stream(seed)).inputs[:, :-3]).long()
    with seeded_torch(stream(seed)), torch.no_grad():
        context = CONTEXTS[kind]((4, 7, 8))
        model = MessagePassing(8, noise=0.0, persistence=0.2, context=0 if context is None else 3)
        stack = learner(model).build(SPACE, 2)
        scene, state = stack.start(inputs, context)
        for block in stack.blocks:
            # Centred, so that about half the bits are on.
            block.layers[2].bias -= block(scene, state, 0)[scene.doorways].logit().mean()
            state = block.repeat(scene, state, 1)
        stack = stack.grown(stack.blocks[0], 3).eval()
        scene, state = stack.final_state(inputs, context)
        assert 0 < state[scene.doorways].mean() < 1
        torch.testing.assert_close(stack(inputs, context), stack.scores(inputs, scene, state))
        assert torch.equal(stack.features(inputs, context), model.features_of(state))
        assert (stack._looked_up(inputs, context, None) is None) == (kind == "of many values")


@pytest.mark.parametrize("seed", range(5))
def test_a_block_in_testing_is_the_trained_network_with_a_threshold(seed):
    with seeded_torch(stream(seed)):
        stack = learner(MessagePassing(8, noise=0.0, persistence=0.5)).build(SPACE, 1)
        scene, state = stack.start(torch.tensor(TASK.sample(3, 4, stream(seed)).inputs))
        (block,), start = stack.blocks, (torch.rand_like(state) < 0.5) * scene.doorways.float()
    with torch.no_grad():
        # Centred, so that about half the bits are on.
        block.layers[2].bias -= block(scene, start, 0)[scene.doorways].logit().median() + 1e-3
    state = start
    for times in range(1, 4):
        state = (block(scene, state, 0) > 0.5).float()
        assert torch.equal(block.repeat(scene, start, times), state)
    assert 0.1 < block.repeat(scene, start, 1)[scene.doorways].mean() < 0.9


def test_a_convolutional_block_repeats_what_it_does_in_training():
    stack = learner(Conv(8)).build(SPACE, 1)
    scene, start = stack.start(torch.tensor(TASK.sample(3, 2, stream(0)).inputs))
    twice = stack.blocks[0](scene, stack.blocks[0](scene, start, 0), 0)
    torch.testing.assert_close(stack.blocks[0].repeat(scene, start, 2), twice)


def test_padding_does_not_change_an_answer(by_hand):
    small, large = (TASK.sample_test(level, 5, stream(0)) for level in (2, 20))
    joined = Batch.join([small, large])
    assert not wrong_examples(by_hand(None)(joined.inputs), joined.targets).any()


@architectures
def test_grids_of_any_shape_are_taken(model):
    data = {level: Invert().sample(level, 8, stream(0)) for level in (1, 2)}
    (outcome,) = learner(model, max_steps=2).fit(Invert.space, [Lesson(0, data)])
    network = learner(model).load(Invert.space, outcome.value)
    for shape in (3, 1, 1), (3, 2, 5), (1, 4, 4):
        assert network(np.ones(shape, dtype=int)).shape == shape


def test_convolutional_blocks_fit_a_level_and_stop_there():
    conv = learner(Conv(16), attempt_steps=1500, head_steps=0, learning_rate=0.005)
    (outcome,) = conv.fit(SPACE, [Lesson(0, levels(1))])
    assert outcome.failed_stage is None
    assert outcome.steps < 1500
    assert risk(conv.load(SPACE, outcome.value), 1) <= 0.04


def test_each_level_has_one_more_block_and_solves_no_level_above(solution):
    for level in range(1, DEPTH + 1):
        assert len(solution.at(level).module.blocks) == level
        assert [risk(solution.at(level), tested) for tested in (level, level + 1)] == [0, 1]


def test_the_successor_is_applied_just_as_often_as_the_level_says(solution):
    assert [risk(solution.at(level), FAR) for level in (FAR - 1, FAR, None)] == [1, 0, 0]
    assert risk(solution.stages()["base_model"], FAR) == 1


@pytest.mark.parametrize("seed", range(3))
def test_an_untrained_block_fails_and_says_so(solution, seed):
    outcome = inducer(max_steps=0).fit(SPACE, solution.networks, levels(DEPTH), seed)
    assert outcome.failed_stage == "successor"
    assert risk(outcome.value(solution.at(DEPTH), FAR - DEPTH), FAR) == 1


def test_the_block_is_learned_from_states_whatever_the_labels_say(solution):
    wrong = {
        level: replace(batch, targets=np.minimum(batch.targets, 0))
        for level, batch in levels(DEPTH).items()
    }
    outcome = inducer("states").fit(SPACE, solution.networks, wrong, seed=0)
    assert outcome.failed_stage is None
    assert risk(outcome.value(solution.at(DEPTH), FAR - DEPTH), FAR) == 0


def test_learning_the_block_leaves_the_base_models_as_they_were(solution):
    inducer(copy_last=True, max_steps=5).fit(SPACE, solution.networks, levels(DEPTH), seed=0)
    for network, stored in zip(solution.networks, solution.state()["networks"], strict=True):
        assert same_weights(network.module.state_dict(), stored)


def test_deep_thinking_has_one_block_and_as_many_steps_as_the_level():
    outcome = DeepThinking(learner(), progressive=0.5).fit(SPACE, {0: levels(DEPTH)})[0]
    assert {name.split(".")[1] for name in outcome.value.state() if "blocks" in name} == {"0"}
    assert [risk(outcome.value.at(level), FAR) for level in (FAR - 1, FAR, None)] == [1, 0, 0]


def test_a_model_that_does_not_fit_starts_again_within_its_budget():
    hopeless = learner(max_steps=25, attempt_steps=10)
    (outcome,) = hopeless.fit(SPACE, [Lesson(0, levels(1, 50))])
    assert (outcome.failed_stage, outcome.steps, outcome.report["attempts"]) == (
        "base_model",
        25,
        3,
    )
    data = levels(1, 50)[1]
    wrong = wrong_examples(hopeless.load(SPACE, outcome.value)(data.inputs), data.targets)
    assert wrong.sum() == outcome.report["errors"] > 0


def test_without_early_stopping_a_fitted_model_trains_on(solution):
    lesson = Lesson(0, {2: levels(2)[2]}, start=solution.state()["networks"][1])
    (outcome,) = learner(max_steps=30, attempt_steps=10, early_stop=False, learning_rate=1e-4).fit(
        SPACE, [lesson]
    )
    assert (outcome.failed_stage, outcome.steps, outcome.report["attempts"]) == (None, 30, 1)


@architectures
def test_a_seed_gives_the_same_weights_whatever_runs_beside_it(model):
    method = OnWeights(learner(model, max_steps=4, head_steps=1), inducer(max_steps=4))
    alone, second, other = (
        method.fit(SPACE, dict.fromkeys(seeds, levels(2, 20)))[seeds[-1]].value.state()
        for seeds in ([1], [0, 1], [2])
    )
    assert same_weights(alone["successor"], second["successor"])
    assert same_weights(alone["networks"][-1], second["networks"][-1])
    assert not same_weights(alone["successor"], other["successor"])
