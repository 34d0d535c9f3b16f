from typing import Any

import pytest
import sample_files
from plain_bpe import PlainBpe

from spoke_tokenizers import Tokenizer


@pytest.fixture
def plain() -> PlainBpe:
    return sample_files.trained_model()


@pytest.fixture
def document(plain: PlainBpe) -> dict[str, Any]:
    return sample_files.document(plain)


@pytest.fixture
def tokenizer(plain: PlainBpe) -> Tokenizer:
    return sample_files.load(sample_files.document(plain))
