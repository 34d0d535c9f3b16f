"""The pre-tokenizers of five models that have no scanner, for either library."""

_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_ENDINGS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]"
DEEPSEEK = (
    r"\p{N}{1,3}",
    "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
    r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|"
    + _SPACES,
)
KIMI = (
    rf"[\p{{Han}}]+|{_LEAD}{_UPPER}*{_LOWER}+{_ENDINGS}?|{_LEAD}{_UPPER}+{_LOWER}*{_ENDINGS}?"
    rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_SPACES}"
)
QWEN = (
    rf"{_ENDINGS}|{_LEAD}[\p{{L}}\p{{M}}]+|\p{{N}}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*|{_SPACES}"
)
BLOOM = r" ?[^(\s|[.,!?…。，、।۔،])]+"


def splitting_by(*patterns):
    def make(library):
        steps = library.pre_tokenizers
        splits = [steps.Split(library.Regex(each), "isolated") for each in patterns]
        return steps.Sequence([*splits, steps.ByteLevel(add_prefix_space=False, use_regex=False)])

    return make


def _falcon(library):
    steps = library.pre_tokenizers
    first = [steps.Punctuation("contiguous"), steps.ByteLevel(add_prefix_space=False)]
    threes = steps.Split(library.Regex("[0-9][0-9][0-9]"), "isolated")
    return steps.Sequence([*first, steps.Digits(), threes])


PATTERNS = {
    "DeepSeek": splitting_by(*DEEPSEEK),
    "Kimi": splitting_by(KIMI),
    "Qwen3.5": splitting_by(QWEN),
    "Falcon": _falcon,
    "BLOOM": splitting_by(BLOOM),
}
