"""Word counts and their files."""

import random

import pytest

from spoke_knockout import InputError, count_words, filter_counts, read_counts, write_counts


def test_texts_and_the_rows_of_a_stream_are_counted():
    stream = iter(["It's a well-made wheel, a wheel.", {"body": "हिन्दी 42 a"}])
    expected = {"It's": 1, "a": 3, "well-made": 1, "wheel": 2, "हिन्दी": 1}
    assert count_words(stream, field="body") == expected
    with pytest.raises(ValueError, match=r"item 1 .* 'text'"):
        count_words([{"body": "a"}])


def test_filters_break_ties_by_spelling():
    counts = {"c": 2, "b": 2, "a": 1, "d": 5}
    assert filter_counts(counts, top=2) == {"d": 5, "b": 2}
    assert filter_counts(counts, min_count=2) == {"d": 5, "b": 2, "c": 2}


def test_any_counts_survive_their_file(tmp_path):
    generator = random.Random(0)
    words = ("".join(generator.choices("aé#1 车\x85", k=4)).strip() or "a" for _ in range(200))
    counts = {word: generator.randrange(2**64) for word in words}
    write_counts(counts, tmp_path / "counts")
    assert read_counts(tmp_path / "counts") == counts


def test_files_add_up_however_they_were_saved(tmp_path):
    (tmp_path / "one").write_bytes("\ufeffa 1\r\n\r\n é \t 2 \r\na\t3".encode())
    assert read_counts(tmp_path / "one", tmp_path / "one") == {"a": 8, "é": 4}


@pytest.mark.parametrize(
    "line", ["a", "7", "a -1", "a 1.5", "a\t1\t2", "# spoke-knockout word counts, version 2"]
)
def test_a_bad_line_is_reported_with_its_number(tmp_path, line):
    (tmp_path / "counts").write_text(f"a 1\n\n{line}\n", encoding="utf-8")
    with pytest.raises(InputError, match="counts, line 3: "):
        read_counts(tmp_path / "counts")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_counts({"a": 1}, tmp_path / "counts")
    with pytest.raises(ValueError, match="surrogates"):
        write_counts({"b": 2, "\ud800": 1}, tmp_path / "counts")
    assert read_counts(*tmp_path.iterdir()) == {"a": 1}
