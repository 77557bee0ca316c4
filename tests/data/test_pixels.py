import numpy as np
import pytest
import torch

from viewrl.core.settings import Settings
from viewrl.data.pixels import Preprocess, crop, crop_by_index, cube_mask, jitter_
from viewrl.learners.ppo.card import PPOSettings
from viewrl.learners.ppo.rewards import RewardNormalizer

from support import spec


def preprocess(size, frame=None, **pixels):
    torch.manual_seed(0)
    return Preprocess(Settings.model_validate({"env": {"size": size}, "pixels": pixels}), frame)


@pytest.mark.parametrize(("pixels", "centre"), [({"crop": 7}, 3), ({"shift": 2}, 5)])
def test_a_marker_reaches_every_offset_alike_in_all_frames_and_is_centred_when_acting(pixels, centre):
    frames = torch.zeros(600, 3, 2, 1, 11, 11, dtype=torch.uint8)
    frames[..., 5, 5] = 255
    module, side = preprocess(11, **pixels), 2 * centre + 1
    places = module(frames, augment=True).flatten(3).argmax(-1)
    offsets = range(centre - 2, centre + 3)
    assert set(places.flatten().tolist()) == {row * side + column for row in offsets for column in offsets}
    assert (places == places[..., :1]).all()
    assert (places[:, 0] != places[:, 1]).any()
    assert (module(frames, augment=False)[..., centre, centre] == 1).all()


def test_a_shift_repeats_the_edge():
    assert (
        crop(torch.arange(9).view(1, 1, 3, 3), 3, torch.tensor([[-2], [1]]), pad=2) == torch.tensor([1, 2, 2])
    ).all()


def test_without_augmentation_the_input_is_the_stored_frame():
    frames = torch.randint(256, (4, 1, 1, 3, 6, 6), dtype=torch.uint8)
    assert torch.equal(preprocess(6)(frames, augment=True), frames[:, 0] * (1 / 255))


def test_background_and_differences():
    frames = torch.tensor([10, 30, 5], dtype=torch.uint8).view(1, 3, 1, 1, 1, 1)
    background = torch.full((1, 1, 1, 1), 20, dtype=torch.uint8)
    module = preprocess(1, background, background=True, differences=True, center=1, divisor=2)
    assert module(frames, augment=False).flatten().tolist() == [10, -12.5, -8]


def test_the_mask_hides_whole_patches_through_all_views():
    torch.manual_seed(0)
    masked = cube_mask(torch.ones(8, 3, 2, 108, 108), patch=12, ratio=0.8)
    patches = masked[..., ::12, ::12]
    assert (patches.sum((-1, -2)) == 81 - 64).all()
    assert torch.equal(masked, torch.kron(patches.contiguous(), torch.ones(12, 12)))
    assert (masked == masked[:, :1, :1]).all()
    assert not torch.equal(masked[0], masked[1])


def test_rewards_get_mean_0_and_std_1_over_all_rollouts():
    normalizer = RewardNormalizer(PPOSettings(reward_center=True, reward_scale="reward"), envs=1)
    going = torch.zeros(2, 1, dtype=torch.bool)
    assert normalizer(torch.tensor([[1.0], [3.0]]), going).flatten().tolist() == pytest.approx([-1, 1])
    # 1, 3, 5 and 7 have mean 4 and variance 5.
    assert normalizer(torch.tensor([[5.0], [7.0]]), going).flatten().tolist() == pytest.approx([5**-0.5, 3 * 5**-0.5])


def test_the_return_that_scales_rewards_starts_anew_with_each_episode():
    normalizer = RewardNormalizer(PPOSettings(reward_scale="return", discount=0.5), envs=1)
    done = torch.tensor([[False], [True], [False], [True]])
    # The returns are 2, 3, 2 and 3, with a std of 0.5.
    assert normalizer(torch.full((4, 1), 2.0), done).flatten().tolist() == pytest.approx([4] * 4)


def test_a_shared_mask_is_the_same_for_all_samples():
    masked = cube_mask(torch.ones(8, 3, 2, 108, 108), patch=9, ratio=0.9, shared=True)
    assert (masked == masked[:1, :1, :1]).all()
    assert masked[0, 0, 0].sum() == (144 - 129) * 81


def test_intensity_is_one_clipped_factor_for_each_view():
    torch.manual_seed(0)
    factors = jitter_(torch.ones(2000, 2, 3, 2, 2), 0.05).flatten(2)
    assert (factors == factors[..., :1]).all()
    assert [factors.min(), factors.max(), factors.std()] == pytest.approx([0.9, 1.1, 0.048], abs=2e-3)


def test_mirrored_edges_are_numpys_symmetric_padding():
    images = torch.arange(25).view(1, 1, 5, 5)
    padded = np.pad(images[0, 0].numpy(), 2, "symmetric")
    for row, column in [(-2, -2), (2, -1), (1, 2)]:
        cropped = crop(images, 5, torch.tensor([[row], [column]]), 2, mirror=True)
        assert np.array_equal(cropped[0, 0], padded[row + 2 : row + 7, column + 2 : column + 7])


def test_five_bits_are_dithered_in_training_and_centred_in_acting():
    torch.manual_seed(0)
    settings = spec("ppo", "probe/reach", "pixels.bits=5", "pixels.center=0", "pixels.divisor=1").settings
    pixels = torch.full((1, 1, 1, 3, 16, 16), 23, dtype=torch.uint8)
    preprocess = Preprocess(settings, pixels[0, 0])
    assert preprocess(pixels, augment=False).unique().tolist() == [20]
    assert [bound.item() for bound in preprocess(pixels, augment=True).aminmax()] == pytest.approx([16, 24], abs=0.1)


def test_images_turn_back_into_their_newest_frames():
    settings = spec("vcd", "atari/pong", "pixels.crop=38", "pixels.center=9").settings
    pixels = torch.randint(256, (2, 3, 1, 1, 42, 42), dtype=torch.uint8)
    preprocess = Preprocess(settings, pixels[0, 0])
    assert preprocess.frames(preprocess(pixels, augment=False), 1).equal(pixels[:, -1, ..., 2:40, 2:40])


@pytest.mark.parametrize(("layout", "merged"), [("stacked", (1, 2)), ("per-view", (0, 1))])
@pytest.mark.parametrize("augment", [False, True])
def test_a_layout_moves_the_channels_last_and_changes_no_value(layout, merged, augment):
    pixels = torch.randint(256, (4, 2, 3, 3, 8, 8), dtype=torch.uint8)
    plain = preprocess(8, crop=6, center=5)(pixels, augment=augment)
    (fast := preprocess(8, crop=6, center=5)).layout = layout
    assert (images := fast(pixels, augment=augment)).equal(plain)
    assert images.flatten(*merged).is_contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize(("size", "pad"), [(9, 3), (6, 0), (7, 2)])
def test_a_gpus_crop_cuts_what_a_cpus_does(size, pad, mirror):
    offsets = torch.cartesian_prod(*[torch.arange(-pad, 9 - size + pad + 1)] * 2).T
    images = torch.randint(256, (offsets.shape[1], 4, 9, 9), generator=torch.Generator().manual_seed(0))[:, 1:]
    expected = crop(images, size, offsets, pad, mirror=mirror)
    assert torch.equal(crop_by_index(images, size, offsets, mirror=mirror), expected)
