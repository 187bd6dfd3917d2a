import random

import pytest

import interlock

TEXT = """the quarterly report shows that shipping times fell while the model railway club met twice and each user of
the system was asked to read the assembly instructions before the spring fair opened at 10:30 on 2031-04-17"""


@pytest.fixture
def prose():
    """Makes ordinary text of a given size, with some of the words that trigger detectors."""

    def make(size):
        return " ".join(random.Random(0).choices(TEXT.split(), k=size // 4))[:size]

    return make


@pytest.fixture
def engine():
    return interlock.install(preset="default")
