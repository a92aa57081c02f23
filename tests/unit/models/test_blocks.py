"""Stacks of blocks: the networks, their training, and the block that succeeds them."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from helpers import fitted, risk_on, same_weights, trained
from maze_helpers import as_grid, serpent
from peanobench.config.schema import BlockTrainConfig
from peanobench.data import Batch, wrong_examples
from peanobench.methods.deep_thinking import DeepThinking, unrolled
from peanobench.methods.inductive import OnWeights
from peanobench.models.blocks import BlockStack, as_cells
from peanobench.models.conv import Conv
from peanobench.models.message_passing import MessagePassing
from peanobench.successors.block import BlockSuccessor
from peanobench.tasks._mazes import solve
from peanobench.tasks.mazes import Mazes
from peanobench.training.network import Network, seeded_torch
from peanobench.training.trainer import ModelTrainer
from peanobench.utils import stream
from toy_tasks import Invert

TASK, DEPTH, FAR = Mazes(), 4, 60
SPACE, MESSAGES = TASK.space, (MessagePassing, {"hidden": 32, "noise": 2.0, "persistence": 4.0})
BUDGET = {
    "max_steps": 1500,
    "attempt_steps": 300,
    "batch_size": 16,
    "learning_rate": 0.01,
    "weight_decay": 0.01,
    "clip_norm": 1.0,
}
models = pytest.mark.parametrize(
    "model", [MESSAGES, (Conv, {"hidden": 8})], ids=["messages", "conv"]
)


def block_trainer(model=MESSAGES, space=SPACE, **changes):
    """`model` is a class with its keys."""
    config = BlockTrainConfig(**BUDGET | {"early_stop": True, "head_steps": 80} | changes)
    return ModelTrainer(space, *model, config)


def successor(signal="labels", copy_last=False, **changes):
    return BlockSuccessor(signal, copy_last, **BUDGET | changes)


def noiseless_stack(hidden, persistence, blocks=1, extra=0):
    """`extra` is the width of its conditioning."""
    model = MessagePassing(len(SPACE.symbols) + extra, hidden, noise=0.0, persistence=persistence)
    return BlockStack(model, SPACE, [model.block(SPACE) for _ in range(blocks)], model.head(SPACE))


def start_of(stack, inputs, conditioning=None):
    """The encoded input, and the state before the first block."""
    return stack.model.start(SPACE, *as_cells(inputs, conditioning))


def levels(depth, n=500):
    return {level: TASK.sample(level, n, stream(level)) for level in range(1, depth + 1)}


def risk(hypothesis, level):
    return risk_on(hypothesis, TASK.sample_test(level, 50, stream("test", level)))


def base_models(method):
    return [method.at(level) for level in range(1, DEPTH + 1)]


def risk_far_up(method, step):
    return risk(successor().advance(step, method.at(DEPTH), FAR - DEPTH), FAR)


@pytest.fixture(scope="module")
def inductive():
    method = fitted(lambda: OnWeights(inducer=successor()), block_trainer(), {0: levels(DEPTH)})[0]
    assert method.learner.summary().failed_stage is None
    return method


@pytest.fixture(scope="module")
def by_hand():
    """Send if marked, or if a bit came in by another doorway. The path is where two bits meet."""
    stack = noiseless_stack(2, persistence=0.0)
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
    return lambda times: Network(unrolled(stack, times), SPACE)


@pytest.mark.parametrize("level", [1, 5, 33])
def test_a_block_written_by_hand_needs_as_many_applications_as_the_level(by_hand, level):
    assert [risk(by_hand(times), level) for times in (level - 1, level, None)] == [1, 0, 0]


def test_without_a_level_the_cap_allows_the_longest_path_there_is(by_hand):
    grids = as_grid(serpent(11))[None]
    assert np.array_equal(by_hand(None)(grids), solve(grids))


def test_a_block_that_never_settles_stops_at_the_cap():
    stack = noiseless_stack(2, persistence=-1000.0)
    inputs = torch.tensor(as_grid(serpent(3))[None])
    capped, before, at_cap = (
        unrolled(stack, times).final_state(inputs)[1] for times in (None, 8, 9)
    )
    assert torch.equal(capped, at_cap)
    assert not torch.equal(capped, before)


CONDITIONINGS = {
    "none": lambda cells: None,
    "for each grid": lambda cells: torch.randn(cells[0], 3),
    "of few values": lambda cells: torch.randint(3, (*cells, 3)) / 2,
    "of many values": lambda cells: torch.randn(*cells, 3),
}


@pytest.mark.parametrize("kind", CONDITIONINGS)
@pytest.mark.parametrize("seed", range(3))
def test_the_lookup_tables_give_what_the_networks_do(kind, seed):
    inputs = torch.tensor(TASK.sample(3, 4, stream(seed)).inputs[:, :-3]).long()
    with seeded_torch(stream(seed)), torch.no_grad():
        conditioning = CONDITIONINGS[kind]((4, 7, 8))
        stack = noiseless_stack(8, 0.2, blocks=2, extra=0 if conditioning is None else 3)
        encoded, state = start_of(stack, inputs, conditioning)
        for block in stack.blocks:
            # Centred, so that about half the bits are on.
            block.layers[2].bias -= block(encoded, state, 0)[encoded.doorways].logit().mean()
            state = block.repeat(encoded, state, 1)
        stack = stack.with_tail(stack.blocks[0], 3).eval()
        encoded, state = stack.final_state(inputs, conditioning)
        assert 0 < state[encoded.doorways].mean() < 1
        torch.testing.assert_close(
            stack(inputs, conditioning), stack.head_logits(inputs, encoded, state)
        )
        assert torch.equal(stack.features(inputs, conditioning), stack.model.features(state))
        assert (stack._inferred(inputs, conditioning, None) is None) == (kind == "of many values")


@pytest.mark.parametrize("seed", range(5))
def test_a_block_in_testing_is_the_trained_network_with_a_threshold(seed):
    with seeded_torch(stream(seed)):
        stack = noiseless_stack(8, persistence=0.5)
        encoded, state = start_of(stack, torch.tensor(TASK.sample(3, 4, stream(seed)).inputs))
        (block,), start = stack.blocks, (torch.rand_like(state) < 0.5) * encoded.doorways.float()
    with torch.no_grad():
        # Centred, so that about half the bits are on.
        block.layers[2].bias -= block(encoded, start, 0)[encoded.doorways].logit().median() + 1e-3
    state = start
    for times in range(1, 4):
        state = (block(encoded, state, 0) > 0.5).float()
        assert torch.equal(block.repeat(encoded, start, times), state)
    assert 0.1 < block.repeat(encoded, start, 1)[encoded.doorways].mean() < 0.9


def test_a_convolutional_block_repeats_what_it_does_in_training():
    stack = block_trainer((Conv, {"hidden": 8})).build()
    encoded, start = start_of(stack, torch.tensor(TASK.sample(3, 2, stream(0)).inputs))
    twice = stack.blocks[0](encoded, stack.blocks[0](encoded, start, 0), 0)
    torch.testing.assert_close(stack.blocks[0].repeat(encoded, start, 2), twice)


def test_padding_does_not_change_an_answer(by_hand):
    small, large = (TASK.sample_test(level, 5, stream(0)) for level in (2, 20))
    joined = Batch.join([small, large])
    assert not wrong_examples(by_hand(None)(joined.inputs), joined.targets).any()


@models
def test_grids_of_any_shape_are_taken(model):
    data = {level: Invert().sample(level, 8, stream(0)) for level in (1, 2)}
    trainer = block_trainer(model, Invert.space, max_steps=2)
    network = Network(trainer.load(trained(trainer, 0, data).value), Invert.space)
    for shape in (3, 1, 1), (3, 2, 5), (1, 4, 4):
        assert network(np.ones(shape, dtype=int)).shape == shape


def test_convolutional_blocks_fit_a_level_and_stop_there():
    conv = block_trainer(
        (Conv, {"hidden": 16}), attempt_steps=1500, head_steps=0, learning_rate=0.005
    )
    outcome = trained(conv, 0, levels(1))
    assert outcome.failed_stage is None
    assert outcome.steps < 1500
    assert risk(Network(conv.load(outcome.value), SPACE), 1) <= 0.04


def test_each_level_has_one_more_block_and_solves_no_level_above(inductive):
    for level in range(1, DEPTH + 1):
        assert len(inductive.at(level).module.blocks) == level
        assert [risk(inductive.at(level), tested) for tested in (level, level + 1)] == [0, 1]


def test_the_successor_is_applied_just_as_often_as_the_level_says(inductive):
    assert [risk(inductive.at(level), FAR) for level in (FAR - 1, FAR, None)] == [1, 0, 0]
    assert risk(inductive.stages()["base_model"], FAR) == 1


@pytest.mark.parametrize("seed", range(3))
def test_an_untrained_block_fails_and_says_so(inductive, seed):
    outcome = successor(max_steps=0).fit(SPACE, base_models(inductive), levels(DEPTH), seed)
    assert outcome.failed_stage == "successor"
    assert risk_far_up(inductive, outcome.value) == 1


def test_the_block_is_learned_from_states_whatever_the_labels_say(inductive):
    wrong = {
        level: replace(batch, targets=np.minimum(batch.targets, 0))
        for level, batch in levels(DEPTH).items()
    }
    outcome = successor("states").fit(SPACE, base_models(inductive), wrong, seed=0)
    assert outcome.failed_stage is None
    assert risk_far_up(inductive, outcome.value) == 0


def test_learning_the_block_leaves_the_base_models_as_they_were(inductive):
    successor(copy_last=True, max_steps=5).fit(SPACE, base_models(inductive), levels(DEPTH), seed=0)
    for network, stored in zip(base_models(inductive), inductive.state["networks"], strict=True):
        assert same_weights(network.module.state_dict(), stored)


def test_deep_thinking_has_one_block_and_as_many_steps_as_the_level():
    method = fitted(lambda: DeepThinking(progressive=0.5), block_trainer(), {0: levels(DEPTH)})[0]
    assert {name.split(".")[1] for name in method.state if "blocks" in name} == {"0"}
    assert [risk(method.at(level), FAR) for level in (FAR - 1, FAR, None)] == [1, 0, 0]


def test_a_model_that_does_not_fit_starts_again_within_its_budget():
    hopeless = block_trainer(max_steps=25, attempt_steps=10)
    outcome = trained(hopeless, 0, levels(1, 50))
    assert (outcome.failed_stage, outcome.steps, outcome.report["attempts"]) == (
        "base_model",
        25,
        3,
    )
    data = levels(1, 50)[1]
    wrong = wrong_examples(Network(hopeless.load(outcome.value), SPACE)(data.inputs), data.targets)
    assert wrong.sum() == outcome.report["errors"] > 0


def test_without_early_stopping_a_fitted_model_trains_on(inductive):
    trainer = block_trainer(max_steps=30, attempt_steps=10, early_stop=False, learning_rate=1e-4)
    outcome = trained(trainer, 0, {2: levels(2)[2]}, start=inductive.state["networks"][1])
    assert (outcome.failed_stage, outcome.steps, outcome.report["attempts"]) == (None, 30, 1)


@models
def test_a_seed_gives_the_same_weights_whatever_runs_beside_it(model):
    def method():
        return OnWeights(inducer=successor(max_steps=4))

    trainer = block_trainer(model, max_steps=4, head_steps=1)
    alone, second, other = (
        fitted(method, trainer, dict.fromkeys(seeds, levels(2, 20)))[seeds[-1]].state
        for seeds in ([1], [0, 1], [2])
    )
    assert same_weights(alone["successor"], second["successor"])
    assert same_weights(alone["networks"][-1], second["networks"][-1])
    assert not same_weights(alone["successor"], other["successor"])
