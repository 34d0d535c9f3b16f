"""Whisper's control tokens, and the order that its timestamps must keep."""

from collections.abc import Sequence

import numpy as np

from ..decoding.scores import Scores
from ..text.vocabulary import Vocabulary

# The first timestamp is within a second.
_FIRST_TIMESTAMPS = 51


class WhisperTokens:
    """The ids run: text, its end, the start, languages, tasks and others, and then timestamps."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        def id_of(name: str) -> int:
            if (id := vocabulary.tokenizer.token_to_id(f"<|{name}|>")) is None:
                raise ValueError(f"the tokenizer lacks Whisper's <|{name}|>")
            return id

        self.end, self.start = id_of("endoftext"), id_of("startoftranscript")
        self.translate, self.transcribe = id_of("translate"), id_of("transcribe")
        self.no_speech, self.first_time = id_of("notimestamps") - 1, id_of("notimestamps") + 1
        self.languages = {
            str(vocabulary.tokenizer.id_to_token(id)).strip("<|>"): id
            for id in range(self.start + 1, self.translate)
        }

    def keep_order(self, answer: Sequence[int], scores: Scores) -> None:
        """Have each segment's text stand between two timestamps, which never go back."""
        first = self.first_time
        scores[self.end + 1 : first] = -np.inf
        if not answer:
            scores[:first] = scores[first + _FIRST_TIMESTAMPS :] = -np.inf
            return
        is_timed = answer[-1] >= first
        has_closed = is_timed and len(answer) > 1 and answer[-2] < first
        if has_closed:
            scores[: self.end] = -np.inf
        elif is_timed:
            scores[first:] = -np.inf
        # The next segment may start where the last one ended.
        scores[first : max(answer) + (not has_closed)] = -np.inf
        if (most := scores[first:].max()) > -np.inf:
            any_time = most + np.log(np.exp(scores[first:] - most).sum())
            if any_time > scores[:first].max():
                scores[:first] = -np.inf
