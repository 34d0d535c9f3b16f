import io
import json
from html.parser import HTMLParser
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from wheelbench import Finding, Hardware, Measurement, Outcome, Result
from wheelbench.report import progress, tables
from wheelbench.report.annotations import annotations
from wheelbench.report.document import read_stored, result_json
from wheelbench.report.files import result_html
from wheelbench.report.markdown import escape, result_markdown
from wheelbench.report.terminal import open_console, print_result

HOSTILE = "<script>x</script> [bold]a|b[/] *c* ``` \x1b[2J"
SHOWN = HOSTILE.replace("\x1b", "\\x1b")
MEASURED = Measurement(HOSTILE, 0.02, 0.019, 0.001, 15, "first pass", 2_500_000, "bytes")
RESULT = Result(
    (
        Outcome(
            step="bench",
            package="demo",
            target="any",
            status="failed",
            reason=HOSTILE,
            findings=(Finding("record-hash", "error", HOSTILE, HOSTILE),),
            measurements=(MEASURED,),
            hardware=Hardware("Linux", "x86_64", "Some CPU", 2),
            notes=(HOSTILE,),
            log=Path("bench.log"),
            log_tail=f"```\n{HOSTILE}",
        ),
    )
)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def from_markdown(text):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))


def as_text(result):
    stream = io.StringIO()
    print_result(open_console(stream), result)
    return stream.getvalue()


@pytest.mark.parametrize(
    "page", [Page(result_html(RESULT)), from_markdown(result_markdown(RESULT))], ids=["html", "md"]
)
def test_users_text_stays_text_on_a_page(page):
    assert "script" not in page.tags
    assert page.text.count(SHOWN) >= 6
    assert "125 MB/s" in page.text
    assert "Some CPU, 2 cores" in page.text


def test_users_text_stays_text_on_a_terminal():
    assert as_text(RESULT).count(SHOWN) == 7
    assert "\x1b" not in as_text(RESULT)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text(st.sampled_from("a1 _*`[]()<>|~&;#!\\:/.-"), min_size=1, max_size=20))
def test_escaped_markdown_shows_as_it_was_written(text):
    page = from_markdown(f"| h |\n| - |\n| {escape(text)} |\n")
    assert page.text.split() == ["h", *text.split()]
    assert page.tags == {"table", "thead", "tbody", "tr", "th", "td"}


def test_an_annotation_is_one_line_whatever_it_says():
    finding = Finding("code", "warning", "a.py", "100%\n::error::forged")
    outcome = Outcome(
        step="verify",
        package="p",
        target="any",
        wheel="a:b,c",
        status="passed",
        findings=(finding,),
    )
    expected = "::warning title=code in a%3Ab%2Cc::a.py: 100%25%0A::error::forged\n"
    assert annotations(Result((outcome,))) == expected


def test_a_stored_result_opens_whole_even_with_later_keys(tmp_path):
    document = json.loads(result_json(RESULT))
    document["outcomes"][0]["added_later"] = 1
    (tmp_path / "result.json").write_text(json.dumps(document), encoding="utf-8-sig")
    assert read_stored(tmp_path / "result.json").outcomes == RESULT.outcomes


@pytest.mark.parametrize(
    ("seconds", "shown"),
    [(1234, "1,234 s"), (1.5, "1.50 s"), (0.0123, "12.3 ms"), (4e-8, "40.0 ns")],
)
def test_a_time_has_three_digits(seconds, shown):
    assert tables.duration(seconds) == shown


@pytest.mark.parametrize("terminal", [True, False])
def test_a_long_step_shows_what_it_is_doing(terminal, monkeypatch):
    class Stream(io.StringIO):
        def isatty(self):
            return terminal

    monkeypatch.setattr(progress, "HEARTBEAT_SECONDS", 0.01)
    monkeypatch.setenv("TERM", "xterm")
    for name in "CI", "FORCE_COLOR", "TTY_COMPATIBLE":
        monkeypatch.delenv(name, raising=False)
    stream = Stream()
    with progress.ProgressDisplay(stream) as display:
        display.started(RESULT.outcomes[0], lambda: "compiling")
        for _ in range(1000):
            if "compiling" not in stream.getvalue():
                progress.time.sleep(0.01)
    assert "bench demo any (" in stream.getvalue()
    assert "compiling" in stream.getvalue()
    assert ("\x1b" in stream.getvalue()) is terminal
