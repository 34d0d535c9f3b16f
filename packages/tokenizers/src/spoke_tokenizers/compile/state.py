"""What a tokenizer holds: its parts, and the plan that is made from them when it is needed."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from ..components.added_token import AddedToken
from ..components.editing import EDITING
from ..components.parts import Parts
from ..encoding.lengths import Lengths
from .plan import Plan


class State:
    """The lengths are kept apart from the parts, since programs change them for each call."""

    __slots__ = ("__weakref__", "lengths", "parts", "plan")

    def __init__(self, parts: Parts) -> None:
        self.parts = dataclasses.replace(parts, truncation=None, padding=None)
        self.lengths = Lengths(parts.truncation, parts.padding)
        self.plan: Plan | None = None

    def current(self) -> Plan:
        if plan := self.plan:
            return plan
        with EDITING:
            if not (plan := self.plan):
                for component in self.parts.components():
                    component.watch(self)
                plan = self.plan = Plan(self.parts)
        return plan

    def whole(self) -> Parts:
        return dataclasses.replace(self.parts, **self.lengths._asdict())

    def note_edit(self) -> None:
        self.plan = None

    def change(self, **parts: Any) -> None:
        with EDITING:
            self.parts, self.plan = dataclasses.replace(self.parts, **parts), None

    def change_lengths(self, **lengths: Any) -> None:
        with EDITING:
            self.lengths = self.lengths._replace(**lengths)

    def add_tokens(self, tokens: Iterable[AddedToken]) -> int:
        with EDITING:
            added, changes = self.parts.added.extended(tokens, self.parts.model.vocabulary)
            if changes:
                self.change(added=added)
        return changes
