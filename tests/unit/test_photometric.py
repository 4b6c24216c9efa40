import numpy as np
import pytest

from robot_rl.data.replay.photometric import jitter


def copies(count):
    """Grey, a brighter grey and a red, side by side."""
    return np.tile(np.array([[90, 90, 90], [130, 130, 130], [130, 90, 90]], np.uint8), (count, 4, 1, 1))


def test_strength_zero_changes_nothing_and_draws_nothing():
    rng = np.random.default_rng(0)
    assert np.array_equal(jitter(copies(3), 0, rng), copies(3))
    assert rng.random() == np.random.default_rng(0).random()


def test_each_image_gets_its_own_light_and_no_pixel_moves():
    images = copies(300)
    changed = jitter(images, 1, np.random.default_rng(0))
    assert (changed.dtype, changed.shape) == (np.uint8, images.shape)
    assert np.array_equal(images, copies(300))
    assert np.array_equal(changed, jitter(images, 1, np.random.default_rng(0)))
    assert (changed == changed[:, :1]).all()
    dark, bright, red = changed[:, 0].astype(float).transpose(1, 0, 2)
    assert np.median(bright) == pytest.approx(130, abs=8)
    brightness, cast, contrast = bright[:, 1] / 130, bright[:, 0] / bright[:, 2], bright[:, 1] / dark[:, 1]
    saturation = 1 - (red[:, 1] - dark[:, 1]) / (bright[:, 1] - dark[:, 1])
    assert all(factor.std() > 0.04 for factor in (brightness, cast, contrast, saturation))


def test_the_change_grows_with_the_strength_and_white_does_not_wrap_round():
    changes = [np.abs(jitter(copies(50), k, np.random.default_rng(0)) - 1.0 * copies(50)).mean() for k in (0.25, 1)]
    assert changes[1] / changes[0] == pytest.approx(4, abs=0.5)
    assert jitter(np.full((200, 2, 2, 3), 255, np.uint8), 1, np.random.default_rng(0)).min() > 128


def test_a_strided_view_gives_what_its_copy_does():
    view = np.random.default_rng(0).integers(0, 256, (4, 3, 9, 8), np.uint8).transpose(0, 2, 3, 1)[:, ::-1, 2:]
    assert np.array_equal(*(jitter(images, 1, np.random.default_rng(1)) for images in (view, view.copy())))


@pytest.mark.parametrize(
    ("images", "strength", "message"),
    [
        (copies(1) / 255, 1, "uint8"),
        (copies(1)[0], 1, "shape"),
        (copies(1), -1, "strength"),
        (copies(1), np.nan, "nan"),
    ],
)
def test_bad_input_is_refused(images, strength, message):
    with pytest.raises(ValueError, match=message):
        jitter(images, strength, np.random.default_rng(0))
