"""These load the real weights, which the first run downloads."""

import io
import json
import sys
import warnings
from functools import cache

import numpy as np
import onnxruntime
import pytest
import safetensors.torch
import torch
from torch.nn import functional as F

from robot_rl.core.errors import ConfigError, DataError, RobotRLError
from robot_rl.learning.networks import backbones
from robot_rl.learning.networks.backbones import load_backbone
from robot_rl.learning.networks.perception import Keypoints

NAMES = ["resnet18", "dinov2_small"]
loaded = cache(load_backbone)


def noise(count, height, width):
    return torch.from_numpy(np.random.default_rng(0).integers(0, 256, (count, height, width, 3), np.uint8))


@pytest.fixture(scope="module")
def resnet_weights():
    loaded("resnet18")
    return backbones._download(backbones._FAMILIES["resnet18"]) / "model.safetensors"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"architecture": "resnet18"}))
    return tmp_path


@pytest.mark.parametrize("name", NAMES)
def test_features_fit_a_float16_cache_and_never_train(name):
    backbone = loaded(name)
    torch.nn.Sequential(backbone).train()
    assert not any(module.training for module in backbone.modules())
    for size in ((64, 64), (128, 128), (17, 200)):
        features = backbone(noise(2, *size))
        assert (features.dtype, features.shape) == (torch.float32, (2, backbone.size(*size)))
        assert not features.requires_grad
        assert features.shape[1] <= 8000
        assert torch.allclose(features.half().float(), features, rtol=1e-3, atol=1e-4)
        assert torch.allclose(backbone(noise(2, *size)[:1]), features[:1], atol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_a_linear_read_out_finds_a_square_to_within_a_pixel(name):
    corners = np.random.default_rng(0).permutation([(x, y) for x in range(18, 30) for y in range(18, 30)])[:32]
    images = torch.full((len(corners), 64, 64, 3), 180, dtype=torch.uint8)
    for image, (x, y) in zip(images, corners, strict=True):
        image[y : y + 16, x : x + 16] = 40
    features = F.pad(loaded(name)(images), (0, 1), value=100).double().numpy()
    read_out = np.linalg.lstsq(features[:24], corners[:24], rcond=None)[0]
    assert np.abs(features[24:] @ read_out - corners[24:]).mean() < 1


def test_the_resnet_is_the_one_that_its_file_describes(resnet_weights):
    weights, images = safetensors.torch.load_file(resnet_weights), noise(1, 64, 64)

    def layer(x, conv, norm, stride):
        kernel = weights[f"{conv}.weight"]
        x = F.conv2d(x, kernel, stride=stride, padding=kernel.shape[-1] // 2)
        return F.batch_norm(x, *(weights[f"{norm}.{key}"] for key in ("running_mean", "running_var", "weight", "bias")))

    x = ((images / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])).permute(0, 3, 1, 2)
    x = F.max_pool2d(layer(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
    for at, stride in (("layer1.0", 1), ("layer1.1", 1), ("layer2.0", 2), ("layer2.1", 1)):
        inner = layer(layer(x, f"{at}.conv1", f"{at}.bn1", stride).relu(), f"{at}.conv2", f"{at}.bn2", 1)
        x = (inner + (x if stride == 1 else layer(x, f"{at}.downsample.0", f"{at}.downsample.1", stride))).relu()
    assert torch.allclose(loaded("resnet18")(images), (x[:, ::2] + x[:, 1::2]).flatten(1) / 2, atol=1e-4)


@pytest.mark.parametrize(("name", "side"), [("resnet18", 100), ("dinov2_small", 64)])
def test_onnx_gives_the_same_features(name, side):
    backbone, images, model = loaded(name), noise(2, side, side), io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(backbone, (images * 0,), model, input_names=["images"], opset_version=17, dynamo=False)
    (features,) = onnxruntime.InferenceSession(model.getvalue()).run(None, {"images": images.numpy()})
    assert np.abs(features - backbone(images).numpy()).max() < 1e-4


def test_a_folder_gives_the_same_backbone_and_other_weights_another_fingerprint(folder, resnet_weights):
    path, original, images = folder / "model.safetensors", loaded("resnet18"), noise(1, 64, 64)
    path.write_bytes(resnet_weights.read_bytes())
    copy = load_backbone(str(folder))
    assert copy.fingerprint == original.fingerprint
    assert torch.equal(copy(images), original(images))
    weights = safetensors.torch.load_file(resnet_weights)
    safetensors.torch.save_file({**weights, "bn1.bias": weights["bn1.bias"] + 1e-3}, path)
    assert load_backbone(str(folder)).fingerprint != original.fingerprint


def test_a_resnet_classifier_saved_by_transformers_loads_too(tmp_path):
    from transformers import ResNetConfig, ResNetForImageClassification

    torch.manual_seed(0)
    config = ResNetConfig(layer_type="basic", depths=[2, 2, 2, 2], hidden_sizes=[64, 128, 8, 8])
    saved, pixels = ResNetForImageClassification(config), torch.randn(2, 3, 64, 64)
    saved(pixels)  # moves the batch norms' statistics, which loading folds into the convolutions
    saved.eval().save_pretrained(tmp_path)
    second_stage = saved(pixels, output_hidden_states=True).hidden_states[2]
    assert torch.allclose(load_backbone(str(tmp_path)).network(pixels), second_stage, atol=1e-3)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("pytorch_model.bin", b"a pickle", "holds no model.safetensors"),
        ("model.safetensors", b"cut short", "Cannot load .*model.safetensors"),
        ("model.safetensors", safetensors.torch.save({"conv1.weight": torch.zeros(1)}), "missing or of another shape"),
        ("config.json", b'{"architecture": "resnet34"}', "network of neither"),
        ("config.json", b"[]", "network of neither"),
        ("config.json", b"{", "Cannot read .*config.json"),
    ],
    ids=["pickle", "damaged", "other tensors", "other network", "list", "not json"],
)
def test_a_wrong_folder_is_refused(folder, file, content, message):
    (folder / file).write_bytes(content)
    with pytest.raises(DataError, match=message):
        load_backbone(str(folder))


def test_other_mistakes_name_their_cause(tmp_path, monkeypatch):
    with pytest.raises(ConfigError, match="Did you mean 'resnet18'"):
        load_backbone("resnet-18")
    with pytest.raises(DataError, match=r"holds no config\.json"):
        load_backbone(str(tmp_path))
    with pytest.raises(ValueError, match="uint8"):
        loaded("resnet18")(noise(1, 64, 64) / 255)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert load_backbone("resnet18").fingerprint == loaded("resnet18").fingerprint
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(RobotRLError, match=r"Cannot download .* Check the network"):
        load_backbone("resnet18")
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(RobotRLError, match="extra 'pretrained'"):
        load_backbone("resnet18")


def test_a_backbones_keypoints_are_those_of_a_convolution():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        quick, plain, maps = Keypoints(5, 4, 6, kernel=1), Keypoints(5, 4, 6, kernel=3), torch.randn(3, 5, 4, 6)
    plain.patterns.weight.data = F.pad(quick.patterns.weight.data, (1, 1, 1, 1))
    torch.testing.assert_close(quick(maps), plain(maps))
