import numpy as np
import pytest

import actparse as ap

for module in ("av", "cv2", "huggingface_hub", "safetensors"):
    pytest.importorskip(module, reason="needs the embed extra")

from actparse.video import read_video  # noqa: E402
from actparse.video.embeddings import ResNet  # noqa: E402
from benchmarks.papers import clips  # noqa: E402

MILITARY_UNIFORM = 652  # among ImageNet's classes


@pytest.fixture(scope="module")
def network():
    try:
        return ResNet()
    except ap.UsageError as error:
        pytest.skip(f"the pretrained model cannot be downloaded: {error}")


@pytest.fixture(scope="module")
def admiral():
    from matplotlib import cbook, image

    return image.imread(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))


def test_the_networks_own_head_recognises_a_photograph(network, admiral):
    logits = network.weights["fc.weight"] @ network.embed(admiral) + network.weights["fc.bias"]
    assert MILITARY_UNIFORM in np.argsort(-logits)[:3]


def test_a_video_gets_one_embedding_a_frame(network, admiral, tmp_path):
    pictures = [admiral, admiral, np.zeros_like(admiral)]
    clips.write_video(path := tmp_path / "v.mp4", pictures, 25)
    values = read_video(path, "embedding").values
    likeness = np.corrcoef(network.embed(admiral), values)[0, 1:]
    assert values.shape == (3, 512)
    assert min(likeness[:2]) > 0.9 > 0.5 > likeness[2]


def test_other_networks_are_refused(tmp_path):
    with pytest.raises(ap.UsageError, match="Cannot load the model"):
        ResNet(str(tmp_path))
    (tmp_path / "config.json").write_text('{"architecture": "vit_base"}')
    with pytest.raises(ap.UsageError, match="not one of timm's resnet18"):
        ResNet(str(tmp_path))
