from functools import cache

import diffusers
import pytest
import torch
import transformers

from statecast_neural.kit import embedding
from tests.branch import rig
from tests.diffusion import tiny


@pytest.fixture(scope="session")
def encoder_folder(tmp_path_factory):
    return rig.save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(autouse=True)
def use_encoder(encoder_folder, monkeypatch):
    def use(folder):
        monkeypatch.setenv(embedding.FOLDER_VARIABLE, str(folder))
        embedding.installed_embedder.cache_clear()

    torch.set_num_threads(1)
    use(encoder_folder)
    yield use
    embedding.installed_embedder.cache_clear()


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return rig.save_data(tmp_path_factory.mktemp("data"))


def _stable_diffusion():
    schedule = diffusers.DDIMScheduler(
        **tiny.SD_SCHEDULE, prediction_type="v_prediction", steps_offset=1, clip_sample=False
    )
    return diffusers.StableDiffusionPipeline(
        *(tiny.vae(), *tiny.clip(transformers.CLIPTextModel), tiny.unet(), schedule, None, None),
        requires_safety_checker=False,
    )


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    """The folder of a tiny model. With no seed, its weights come from a formula."""
    makers = {"pixel": tiny.pixel_model, "sd": _stable_diffusion, "sdxl": tiny.sdxl}
    makers |= {"vace": tiny.vace, "distilled": tiny.consistency_model}

    @cache
    def saved(name, seed=0):
        torch.manual_seed(seed or 0)
        folder = tmp_path_factory.mktemp("model") / name
        pipeline = makers[name]()
        if seed is None:
            rig.fix_weights(pipeline)
        pipeline.save_pretrained(folder)
        return folder

    return saved


@pytest.fixture
def start(data, backbone, tmp_path):
    """A training on a tiny model."""

    def training(name="pixel", output="branch", **changes):
        return rig.training_of(data, backbone(name), tmp_path / f"{output}.safetensors", **changes)

    return training


@pytest.fixture
def stirred(start):
    """The file of an untrained branch that has an effect."""

    def saved(name="pixel", **changes):
        training = start(name, **changes)
        rig.stir(training.branch).save(training.recipe.output, 0)
        return training.recipe.output

    return saved
