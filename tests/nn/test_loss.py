import copy
import pickle

import numpy as np
import pytest
from scipy.special import logsumexp

import actparse as ap
from actparse.inference import _passes
from tests.inference import twin
from tests.inference.facts_twin import MIXES, agrees, random_known

torch = pytest.importorskip("torch")

GRAMMAR = ap.Grammar.from_text("T -> (a | b c? | background)+")
DURATIONS = {
    "a": ap.Duration([0, 0.2, 0, 0.5, 0.3]),
    "b": ap.Duration([0, 0.3, 0.2], decay=0.6),
    "c": ap.Duration.geometric(2),
    "background": ap.Duration([0, 0.5, 0.5]),
}
PARSER = ap.Parser(GRAMMAR, DURATIONS)
FACTS = {
    "timed": ap.Known(spans=[("a", 0, 3), ("background", 3, 4), ("b", 4, 6)]),
    "span": ap.Known(spans=[("b", 1, 5)]),
    "marks": ap.Known(marks=[("c", 2), ("a", 4)]),
    "steps": ap.Known(steps=["b", "b", "c"]),
    "all": ap.Known([("a", 0, 1)], [("c", 4)], ["a", "b", "c"], whole=True),
}


def noise(*shape, seed=0):
    return torch.tensor(np.random.default_rng(seed).normal(size=shape), requires_grad=True)


def learner(parser=PARSER, **options):
    return ap.nn.GrammarLoss(parser, learn_durations=True, learn_weights=True, **options).double()


def value_and_gradients(loss, scores, *arguments):
    value = loss(scores, *arguments)
    return value, *torch.autograd.grad(value.sum(), [scores, *loss.parameters()])


@pytest.mark.parametrize("mix", MIXES)
def test_the_loss_is_minus_the_log_probability_of_the_facts(mix):
    rng = np.random.default_rng(len(mix))
    case = twin.Case(GRAMMAR, DURATIONS, *rng.normal(size=(3, 4, 4)), {})
    parses = twin.list_parses(case, *np.eye(5)[[0, -1]])
    known = random_known(rng, mix, parses[rng.integers(len(parses))].steps, 4)
    kept = [parse.log_weight for parse in parses if agrees(parse.steps, known, 4)]
    expected = logsumexp([parse.log_weight for parse in parses]) - logsumexp(kept)
    frames, starts, ends = torch.tensor(np.array([case.frames, case.starts, case.ends]))[:, None]
    found = ap.nn.GrammarLoss(PARSER, actions=case.actions)(
        frames, [known], starts=starts, ends=ends
    )
    assert found.item() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("kind", FACTS)
def test_gradcheck(kind):
    loss = learner(reduction="none", actions=["c", "spare", "background", "b", "a"])

    def call(scores, starts, ends, durations, weights):
        parameters = {"duration_offsets": durations, "weight_offsets": weights}
        arguments, edges = (scores, [FACTS[kind]]), {"starts": starts, "ends": ends}
        return torch.func.functional_call(loss, parameters, arguments, edges)

    shapes = [(1, 6, 5)] * 3 + [loss.duration_offsets.shape, loss.weight_offsets.shape]
    inputs = [noise(*shape, seed=seed) for seed, shape in enumerate(shapes)]
    assert torch.autograd.gradcheck(call, inputs, atol=1e-7, rtol=0)


def test_gradients_hold_over_many_tiles_and_blocks(monkeypatch):
    monkeypatch.setattr(_passes, "KEPT_BYTES", 0)
    monkeypatch.setattr(_passes, "BLOCK_BYTES", 1)
    loss = learner(ap.Parser(GRAMMAR, dict.fromkeys(DURATIONS, ap.Duration.around(25))))
    known = [ap.Known(marks=[("a", 150)], steps=["a", "b", "c", "a"])]

    def call(scores, durations, weights):
        parameters = {"duration_offsets": durations, "weight_offsets": weights}
        return torch.func.functional_call(loss, parameters, (scores, known))

    shapes = (1, 200, 4), loss.duration_offsets.shape, loss.weight_offsets.shape
    inputs = [noise(*shape) for shape in shapes]
    assert torch.autograd.gradcheck(call, inputs, atol=1e-7, rtol=1e-5, fast_mode=True)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_padded_batch_equals_its_samples_alone(threads, monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    loss, lengths, known = learner(reduction="none"), [6, 9, 7, 5, 8], list(FACTS.values())
    scores = noise(5, 9, 4)
    with torch.no_grad():
        scores[0, 6:], scores[3, 5:] = torch.nan, torch.inf
    values, by_scores, *shared = value_and_gradients(loss, scores, known, torch.tensor(lengths))
    for sample, length in enumerate(lengths):
        alone = scores[sample : sample + 1, :length]
        value, by_alone, *own = value_and_gradients(loss, alone, [known[sample]])
        assert torch.equal(values[sample], value[0])
        assert torch.equal(by_scores[sample, :length], by_alone[0])
        assert not by_scores[sample, length:].any()
        shared = [total - part for total, part in zip(shared, own, strict=True)]
    assert max(rest.abs().max() for rest in shared) < 1e-12
    for reduction in ("mean", "sum"):
        found = learner(reduction=reduction)(scores, known, lengths)
        assert found == getattr(values, reduction)()


def test_values_and_gradients_agree_with_flash_semicrf():
    pytest.importorskip("flash_semicrf")
    from tests.nn import peer

    scores, starts, ends = (noise(1, 40, 3, seed=seed) for seed in range(3))
    transitions, lengths = noise(3, 3, seed=3), noise(6, 3, seed=4)
    marks, barred = [("a1", 7), ("a0", 8), ("a2", 30)], torch.zeros(1, 40, 3)
    for label, frame in marks:
        barred[0, frame] = -100 * (torch.arange(3) != int(label[1]))
    free, given = (
        peer.log_total(frames, transitions, lengths, starts, ends)
        for frames in (scores, scores + barred)
    )
    expected = torch.autograd.grad(free - given, [scores, starts, ends, lengths, transitions])

    loss = learner(peer.parser_of(transitions.detach().numpy(), lengths.detach().numpy()))
    value = loss(scores, [ap.Known(marks=marks)], starts=starts, ends=ends)
    *found, by_lengths, by_links = torch.autograd.grad(
        value, [scores, starts, ends, *loss.parameters()]
    )
    graph = loss.parser.graph
    table = torch.zeros(graph.node_count, graph.node_count, dtype=torch.float64)
    table[graph.link_source, graph.link_target] = by_links
    by_transitions = table[graph.arc_exit][:, graph.arc_entry]
    by_transitions += table[0, graph.arc_entry] * transitions.softmax(dim=0)
    found += [by_lengths[:, 1:].T, by_transitions]
    for ours, theirs in zip([value, *found], [free - given, *expected], strict=True):
        torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-6, check_dtype=False)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_any_float_type_comes_back_alike(dtype):
    scores = noise(1, 4, 6).detach().to(dtype).transpose(1, 2).requires_grad_()
    loss = ap.nn.GrammarLoss(PARSER, learn_weights=True)
    value, gradient, by_links = value_and_gradients(loss, scores, [FACTS["marks"]])
    expected = value_and_gradients(loss, scores.double(), [FACTS["marks"]])
    assert (value.dtype, gradient.dtype, by_links.dtype) == (dtype, dtype, torch.float32)
    torch.testing.assert_close((value, gradient), tuple(x.to(dtype) for x in expected[:2]))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_tensors_come_back_alike():
    scores, known = noise(1, 6, 4), [FACTS["all"]]
    expected = value_and_gradients(learner(), scores, known)
    found = value_and_gradients(learner().cuda(), scores.cuda(), known, torch.tensor([6]).cuda())
    torch.testing.assert_close(found, tuple(each.cuda() for each in expected))


@pytest.mark.parametrize(
    "impossible",
    [
        ap.Known(steps=["c"]),
        ap.Known(steps=["a"] * 7),
        ap.Known(marks=[("c", 0)]),
        ap.Known(marks=[("a", 2), ("b", 2)]),
        ap.Known(marks=[("a", 5)]),
    ],
    ids=repr,
)
def test_an_impossible_target_is_named_or_skipped(impossible):
    scores, known = noise(2, 6, 4), [FACTS["marks"], impossible]
    with torch.no_grad():
        scores[1, 5, 0] = -torch.inf
    with pytest.raises(ap.NoParseError, match=r"Sample 1 of the batch: .*zero_infinity"):
        learner()(scores, known)
    loss = learner(zero_infinity=True, reduction="none")
    values, by_scores, *shared = value_and_gradients(loss, scores, known)
    alone = value_and_gradients(loss, scores[:1], known[:1])
    assert values[1] == 0 and not by_scores[1].any()
    torch.testing.assert_close((values[:1], by_scores[:1], *shared), alone)


@pytest.mark.parametrize("odd", [torch.nan, -torch.inf, -1e30, 1e30, -3e38])
def test_no_score_gives_nan(odd):
    scores = noise(1, 80, 4).detach().float()
    scores[0, 3::7, 0] = odd
    found = value_and_gradients(learner(), scores.requires_grad_(), [FACTS["steps"]])
    assert not any(each.isnan().any() for each in found)
    assert all(each.isfinite().all() for each in found[1:])


def test_training_learns_scores_durations_and_weights():
    truth = [("b", 0, 1), ("c", 1, 8)]
    loss, known = learner(), [ap.Known(truth, steps=["b", "c"])]
    blank = torch.zeros(1, 8, 4)
    assert loss.decode(blank) != [truth]
    optimiser = torch.optim.Adam(loss.parameters(), 0.3)
    for _ in range(30):
        optimiser.zero_grad()
        loss(blank, known).backward()
        optimiser.step()
    for trained in (loss, copy.deepcopy(loss), pickle.loads(pickle.dumps(loss))):
        assert trained.decode(blank) == [truth]
    assert loss.parser.parse(ap.Evidence(loss.actions, length=8)).segments == truth
    assert PARSER.durations["a"].table[4] == 0.3


def test_a_batch_is_decoded_with_and_without_facts():
    loss, scores, lengths = ap.nn.GrammarLoss(PARSER), noise(2, 9, 4), [9, 6]
    for known in (None, [FACTS["steps"], FACTS["marks"]]):
        expected = [
            PARSER.parse(ap.Evidence(PARSER.actions, rows[:length]), known=facts).segments
            for rows, length, facts in zip(
                scores.detach().numpy(), lengths, known or [None] * 2, strict=True
            )
        ]
        assert loss.decode(scores, lengths, known=known) == expected


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scores": torch.zeros(1, 4, 6)}, r"\(1, 4, 6\), but needs \(batch, frames, 4\)"),
        ({"scores": np.zeros((1, 6, 4))}, "tensor of floats"),
        ({"scores": torch.full((1, 6, 4), torch.inf)}, "Sample 0 .* plus infinity"),
        ({"scores": torch.full((1, 6, 4), torch.nan)}, "Sample 0 .* scores are NaN"),
        ({"starts": torch.zeros(1, 5, 4)}, "starts must have the shape"),
        ({"lengths": [7]}, "from 1 to 6"),
        ({"known": FACTS["steps"]}, "list of 1 actparse.Known"),
        ({"known": [ap.Known(steps=["d"])]}, "Sample 0 .* 'd', which is not an action"),
    ],
)
def test_bad_input_is_named(change, cause):
    arguments = {"scores": torch.zeros(1, 6, 4), "known": [FACTS["steps"]], **change}
    with pytest.raises(ap.ActparseError, match=cause):
        ap.nn.GrammarLoss(PARSER, zero_infinity=True)(**arguments)
