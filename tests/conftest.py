import copy
import functools

import pytest
from encoders import save_tiny_encoder
from hypothesis import HealthCheck, settings
from loopback_hub import LoopbackHub
from samples import ROWS

from neighbor_tagger import BertForNeighborTokenCopy
from neighbor_tagger.app.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The folder of a tiny encoder, by architecture."""
    return functools.cache(lambda name="bert", seed=0: save_tiny_encoder(name, tmp_path_factory.mktemp(name), seed))


@pytest.fixture(scope="session")
def steady(tmp_path_factory):
    """An encoder without dropout."""
    folder = tmp_path_factory.mktemp("steady")
    return save_tiny_encoder("bert", folder, hidden_dropout_prob=0, attention_probs_dropout_prob=0)


@pytest.fixture(scope="session")
def new_model(encoder):
    """Makes a tiny model that holds `rows`. Its encoder knows no English, so it has no use for the primer."""
    empty = functools.cache(lambda name, **options: BertForNeighborTokenCopy.from_encoder(encoder(name), **options))

    def make(rows=ROWS, architecture="bert", **options):
        model = copy.deepcopy(empty(architecture, **{"primer": False, **options}))
        model.add_examples(rows)
        return model

    return make


@pytest.fixture
def model(new_model):
    return new_model()


@pytest.fixture
def folder(model, tmp_path):
    model.save_pretrained(tmp_path / "model")
    return tmp_path / "model"


@pytest.fixture(scope="session")
def real_model():
    """Makes a model over the default encoder."""
    empty = BertForNeighborTokenCopy.from_encoder()

    def make(rows):
        model = copy.deepcopy(empty)
        model.add_examples(rows)
        return model

    return make


@pytest.fixture
def hub():
    with LoopbackHub() as server:
        yield server


@pytest.fixture
def run(capsys):
    """Runs the command line, checks its exit status, and returns what it printed."""

    def call(*arguments, status=0):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert code == status, printed.err
        return printed

    return call
