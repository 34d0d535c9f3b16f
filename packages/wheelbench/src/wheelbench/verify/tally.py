"""From findings to outcomes: waivers, strictness and the count."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from wheelbench.errors import UsageError
from wheelbench.results import Finding, Outcome, Waiver
from wheelbench.results.checks import Check, all_checks, lookup

WAIVER_UNUSED = Check.warning(
    "waiver-unused", "A waiver matched no finding.", "Remove it from `ignore`."
)

# The first words of the codes that only a wheel can get.
WHEEL_SUBJECTS = ("archive", "metadata", "sbom", "binary", "content", "folder")
_NEVER_WAIVED = ("since-most-modules",)
# A wheel of 200,000 members may have as many findings, and nobody reads them all.
MOST_OF_ONE_CODE = 1000


class Waivers:
    """Sets findings aside, and remembers which waivers did."""

    def __init__(self, waivers: Sequence[Waiver]) -> None:
        for waiver in waivers:
            try:
                if not (waiver.code.endswith("-*") and any(map(waiver.names, all_checks()))):
                    lookup(waiver.code)
            except UsageError as error:
                raise UsageError(f"In a waiver, {error}") from error
        self._waivers = waivers
        self._used: set[Waiver] = set()

    def apply(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """Yield the findings that no waiver matches."""
        for item in findings:
            if item.code in _NEVER_WAIVED:
                yield item
                continue
            matching = [waiver for waiver in self._waivers if waiver.covers(item.code, item.path)]
            self._used.update(matching)
            if not matching:
                yield item

    def unused(self, families_not_run: tuple[str, ...]) -> list[Finding]:
        """Warn of each waiver that matched nothing, though its check ran."""
        # The test step reports the first. The second comes and goes with the toolchain.
        families_not_run += ("import", "manifest-host-floor")
        return [
            WAIVER_UNUSED.at("", f"No {waiver.code} finding matches {waiver.path!r}")
            for waiver in self._waivers
            if waiver not in self._used and not waiver.code.startswith(families_not_run)
        ]


@dataclass
class Tally:
    """The findings of one wheel, tree or distribution, as they come in."""

    package: str
    target: str
    wheel: str | None
    seconds: float = 0.0
    skipped: str = ""
    _kept: dict[Finding, None] = field(default_factory=dict)
    _counts: Counter[str] = field(default_factory=Counter)
    _severities: Counter[str] = field(default_factory=Counter)

    def add(self, findings: Iterable[Finding]) -> None:
        """Take findings in. Several tags may lead to the same one, which counts once."""
        for item in findings:
            if item not in self._kept:
                self._counts[item.code] += 1
                self._severities[item.severity] += 1
                if self._counts[item.code] <= MOST_OF_ONE_CODE:
                    self._kept[item] = None

    def findings(self) -> tuple[Finding, ...]:
        """Errors first, and otherwise in the order of the checks."""
        omitted = [
            lookup(code).at("", f"{count - MOST_OF_ONE_CODE:,} more like these are not listed")
            for code, count in self._counts.items()
            if count > MOST_OF_ONE_CODE
        ]
        return tuple(sorted([*self._kept, *omitted], key=lambda item: item.severity != "error"))

    def outcome(self, strict: bool) -> Outcome:
        """Pass or fail."""
        counts = {severity: self._severities[severity] for severity in ("error", "warning")}
        parts = [f"{n:,} {word}{'s' if n > 1 else ''}" for word, n in counts.items() if n]
        failed = counts["error"] or (strict and counts["warning"])
        return Outcome(
            step="verify",
            package=self.package,
            target=self.target,
            wheel=self.wheel,
            status="failed" if failed else "skipped" if self.skipped else "passed",
            reason=", ".join([self.skipped, *parts] if self.skipped else parts),
            seconds=self.seconds,
            findings=self.findings(),
        )
