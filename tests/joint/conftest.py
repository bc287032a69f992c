import pytest
import torch

from statecast_neural.kit import embedding
from tests.branch.rig import save_encoder
from tests.joint import rig


@pytest.fixture(scope="module", autouse=True)
def text_encoder(tmp_path_factory):
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        folder = save_encoder(tmp_path_factory.mktemp("encoder"))
        patch.setenv(embedding.FOLDER_VARIABLE, str(folder))
        embedding.installed_embedder.cache_clear()
        yield
    embedding.installed_embedder.cache_clear()


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return rig.save_data(tmp_path_factory.mktemp("siege"))


@pytest.fixture
def world(data):
    return data.with_name("siege.yaml")
