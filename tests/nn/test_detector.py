import numpy as np
import pytest

import actparse as ap

torch = pytest.importorskip("torch")

from examples import network as example  # noqa: E402

ACTIONS = ["mix", "background", "cut"]


def performance(seed):
    """Each channel is high during its own action."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(["background", "cut", "mix", "background"], rng.integers(20, 30, 4))
    values = np.equal.outer(labels, ACTIONS) + rng.normal(0, 0.3, (len(labels), 3))
    return ap.Recording(values, labels=labels.tolist())


class Smoother(torch.nn.Module):
    """The sum of three frames, which end `ahead` frames from now."""

    def __init__(self, ahead=0):
        super().__init__()
        self.ahead, self.dropout = ahead, torch.nn.Dropout(0.9)

    def forward(self, values):
        padded = torch.nn.functional.pad(values, (0, 0, 2 - self.ahead, self.ahead))
        return self.dropout(padded.unfold(1, 3, 1).sum(dim=-1))


def test_a_causal_network_parses_tracks_and_is_restored(tmp_path):
    *train, new = map(performance, range(4))
    detector = ap.nn.CausalNetworkDetector(Smoother(), ACTIONS, 3)
    ap.fit(train, detector=detector).save(tmp_path / "m.actparse")
    model = ap.load(tmp_path / "m.actparse", detector=detector)
    truth, tracker = np.array(new.frame_labels()), model.track()
    assert np.mean(truth == model.parse(new).frame_labels()) > 0.9
    assert np.mean(truth == [tracker.update(frame).action for frame in new.values]) > 0.85


def test_a_stream_gives_the_rows_of_the_whole_recording():
    recording = performance(0)
    network = example.TemporalConvNet([recording], 3, layers=2, width=4, causal=True).double()
    values = recording.values.copy()
    values[:2, 0] = values[30:50, 1] = values[60] = np.nan
    detector = ap.nn.CausalNetworkDetector(network, ACTIONS, network.receptive_field)
    stream, rows = detector.stream(), []
    for frame in values:
        rows.append(stream.update(frame).frames[0])
        snapshot, stream = stream.snapshot(), detector.stream()
        stream.restore(snapshot)
    np.testing.assert_allclose(rows, detector.scores(values).frames, atol=1e-12)
    assert not rows[60].any() and rows[61].any() and network.training


def test_columns_follow_the_model_with_starts_and_without_background():
    class Both(torch.nn.Module):
        def forward(self, values):
            return values, 2 * values

    scores = ap.nn.NetworkDetector(Both(), ["mix", "cut"]).scores(np.log([[1.0, 3.0]]))
    np.testing.assert_allclose(np.exp(scores.frames) / 3, [[0.75, 0.25, 0]], atol=1e-6)
    np.testing.assert_allclose(scores.starts, np.log([[9, 1, 1]]), atol=1e-6)
    assert scores.ends is None


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ap.nn.CausalNetworkDetector(Smoother(ahead=1), ACTIONS, 3), "looks ahead"),
        (lambda: ap.nn.CausalNetworkDetector(Smoother(), ACTIONS, 2), "full receptive field"),
        (lambda: ap.nn.NetworkDetector(Smoother(), ["mix", "background", "chop"]), "chop, cut"),
        (lambda: ap.nn.NetworkDetector(torch.nn.Linear(3, 5), ACTIONS), "output has shape"),
        (lambda: ap.nn.NetworkDetector(torch.nn.Threshold(0, torch.nan), ACTIONS), "has NaN"),
    ],
)
def test_fit_refuses_a_network_that_does_not_suit(make, cause):
    with pytest.raises(ap.ActparseError, match=cause):
        ap.fit([performance(0), performance(1)], detector=make())


def test_the_example_learns_from_lists(capsys):
    example.main(count=24, epochs=6)
    parsed, live = (int(line[-3:-1]) for line in capsys.readouterr().out.splitlines()[-2:])
    assert min(parsed, live) > 55
