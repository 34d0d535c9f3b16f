"""Change a contract's text, and keep its comments and layout."""

import re
from collections.abc import Sequence
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.items import Array, InlineTable, Table

_STRING = re.compile(r""" "(?:[^"\\\n]|\\.)*" | '[^'\n]*' """, re.VERBOSE)
_COMMENTED_LINE = re.compile(
    rf"^(\[?[ \t]*) ((?:(?:{_STRING.pattern}) [ \t]*+ ,? [ \t]*+)+) (\#.*)$",
    re.VERBOSE | re.MULTILINE,
)


class Editor:
    """A contract's TOML. `table` is a key under `platforms`, or None for the top level."""

    def __init__(self, text: str) -> None:
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        self._document = tomlkit.parse(re.sub(r"\r\n?", "\n", text).removesuffix("\n") + "\n")

    def text(self) -> str:
        """Return the TOML, with the line ends that it came with."""
        return tomlkit.dumps(self._document).replace("\n", self._line_end)

    def values(self) -> dict[str, Any]:
        """Return the TOML's values."""
        return self._document.unwrap()

    def state(self, table: str | None, key: str, value: str | float | Array) -> None:
        """Add a key that the table does not have."""
        holder = self._table(table)
        container = holder.value if isinstance(holder, Table) else holder
        body = container.body if isinstance(container, Container) else []
        places = [i for i, (name, item) in enumerate(body) if name and not isinstance(item, Table)]
        if places:
            # tomlkit appends after a table's last comment, which describes the next table.
            body.insert(places[-1] + 1, (tomlkit.key(key), tomlkit.item(value)))
            self._document = tomlkit.parse(tomlkit.dumps(self._document))
        else:
            holder[key] = value

    def add(self, table: str | None, key: str, entries: Sequence[str]) -> None:
        """Append to a list, which is created if need be."""
        if key not in self._table(table):
            self.state(table, key, tomlkit.array())
        holder = self._table(table)
        array: Array = holder[key]
        # tomlkit drops the comments of an array that it lays out itself.
        if "#" in array.as_string() or isinstance(holder, InlineTable):
            array.extend(entries)
        elif entries:
            lines = [f"  {tomlkit.item(entry).as_string()},\n" for entry in [*array, *entries]]
            holder[key] = tomlkit.array(f"[\n{''.join(lines)}]")

    def remove(self, table: str | None, key: str, entries: Sequence[str]) -> None:
        """Take entries out of a list. A comment beside one stays, with the entry commented out."""
        holder, unwanted = self._table(table), set(entries)

        def comment_out(line: re.Match[str]) -> str:
            start, listed, comment = line.groups()
            strings = _STRING.findall(listed)
            kept = [each for each in strings if tomlkit.value(each).unwrap() not in unwanted]
            if not kept:
                return f"{start}# {listed}{comment}"
            if kept == strings:
                return line[0]
            # tomlkit would drop the comment with the last entry of its line.
            return start + ", ".join(kept) + listed.rpartition(strings[-1])[2] + comment

        text = _COMMENTED_LINE.sub(comment_out, holder[key].as_string())
        array = tomlkit.array(text)
        for index in reversed(range(len(array))):
            if array[index] in unwanted:
                del array[index]
        holder[key] = array

    def _table(self, table: str | None) -> Any:
        if table is None:
            return self._document
        platforms = self._document.get("platforms", {})
        if table not in platforms and isinstance(platforms, InlineTable):
            platforms[table] = tomlkit.inline_table()
        elif table not in platforms:
            # As text, because tomlkit would put the header amid any dotted `platforms.` keys.
            header = f"[platforms.{tomlkit.key(table).as_string()}]"
            self._document = tomlkit.parse(f"{tomlkit.dumps(self._document)}\n{header}\n")
        return self._document.get("platforms", {})[table]
