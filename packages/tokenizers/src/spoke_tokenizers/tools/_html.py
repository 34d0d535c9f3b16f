"""Renders views as HTML, which has no script and needs no other file."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape

from ._graphemes import graphemes, is_hidden, visible
from ._view import Run, Token, View

# Tints are translucent and the ink is inherited, since a notebook's theme need not be the system's.
# A token has no padding, border or margin: any of them would break the joins of Arabic letters.
_STYLE = """
.spoke-tokens { font: 16px/2.1 system-ui, sans-serif; overflow-wrap: anywhere; }
.spoke-tokens .line { display: flex; }
.spoke-tokens .line > div { flex: 1; min-width: 0; padding: 0 .5em; white-space: break-spaces; }
.spoke-tokens .line > div + div { border-left: 1px solid #8888; }
.spoke-tokens .names { margin-bottom: .4em; border-bottom: 1px solid #8888; line-height: 1.4; }
.spoke-tokens .token { padding: .15em 0; border-radius: .25em; }
.spoke-tokens .token:hover { outline: 1px solid; }
.spoke-tokens .shade-0 { background: #3b82f64d; }
.spoke-tokens .shade-1 { background: #f59e0b4d; }
.spoke-tokens .shade-2 { background: #10b9814d; }
.spoke-tokens .unknown { background: #ef444466; outline: 2px dashed #ef4444; outline-offset: -1px; }
.spoke-tokens .non-token { opacity: .65; }
.spoke-tokens [data-count] { position: relative; }
.spoke-tokens [data-count]::before {
  content: attr(data-count); position: absolute; top: -.85em; left: 0; padding: 0 .3em;
  border-radius: .6em; background: #555; color: #fff; font: bold 10px/1.2 sans-serif;
  white-space: nowrap;
}
.spoke-tokens .annotation { box-shadow: 0 3px var(--label); }
.spoke-tokens .hidden { font: .75em monospace; opacity: .8; }
.spoke-tokens .label, .spoke-tokens .special-token {
  margin: 0 .2em; padding: 0 .3em; border: 2px solid var(--label, #888); border-radius: .4em;
  font-size: .75em; user-select: none;
}
"""


def page(fragment: str) -> str:
    return (
        '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="color-scheme" content="light dark">\n'
        f"<title>Tokens</title>\n</head>\n<body>\n{fragment}</body>\n</html>\n"
    )


def fragment(views: Sequence[View], colors: Mapping[str, str]) -> str:
    """Return a column for each view, with their lines level. Its style reaches nothing else."""
    names = (f"<div>{_name(view)}{view.summary}</div>" for view in views)
    rows = [f'<div class="line names">{"".join(names)}</div>']
    for cells in zip(*(_cells(view, colors) for view in views), strict=True):
        rows.append(f'<div class="line">{"".join(cells)}</div>')
    body = "\n".join(rows)
    return f'<style>{_STYLE}</style>\n<div class="spoke-tokens">\n{body}\n</div>\n'


def _name(view: View) -> str:
    return f"<b><bdi>{escape(view.name)}</bdi></b>: " if view.name else ""


def _cells(view: View, colors: Mapping[str, str]) -> list[str]:
    lines = ["".join(_run(run, colors) for run in line) for line in view.lines]
    lines[0] = "".join(map(_special, view.before)) + lines[0]
    lines[-1] += "".join(map(_special, view.after))
    # All that is not the text's own is in a <bdi>, so the text alone sets a line's direction.
    return [f'<div dir="auto">{line}</div>' for line in lines]


def _special(token: Token) -> str:
    shown = escape(visible(token.text))
    return f'<bdi class="special-token" title="{_title([token])}">{shown}</bdi>'


def _title(tokens: Iterable[Token]) -> str:
    return "&#10;".join(escape(f"{token.id} {visible(token.text)}") for token in tokens)


def _run(run: Run, colors: Mapping[str, str]) -> str:
    piece, style = run.piece, ""
    classes = ["token", "unknown" if piece.is_unknown else f"shade-{piece.shade}"]
    classes = classes if piece.tokens else ["non-token"]
    if run.labels:
        classes.append("annotation")
        style = f' style="--label:{colors[run.labels[-1]]}"'
    count = f' data-count="{len(piece.tokens)}"' if run.opens_piece and piece.tokens[1:] else ""
    title = _title(piece.tokens) or "no token"
    labels = (
        f'<bdi class="label" style="--label:{colors[label]}">{escape(visible(label))}</bdi>'
        for label in run.closed_labels
    )
    start = f'<span class="{" ".join(classes)}" title="{title}"{count}{style}>'
    return "".join([start, *_text(run.text), "</span>", *labels])


def _text(text: str) -> Iterator[str]:
    for hidden, alike in itertools.groupby(graphemes(text), is_hidden):
        shown = escape(visible("".join(alike)))
        yield f'<bdi class="hidden">{shown}</bdi>' if hidden else shown
