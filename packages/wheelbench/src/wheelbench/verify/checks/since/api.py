"""Compare the public names and parameters of two wheels, with griffe."""

import contextlib
import re
from collections.abc import Iterator

import griffe
from griffe import BreakageKind, ParameterKind

from wheelbench.results import Finding
from wheelbench.verify.checks.since.codes import API, API_UNSURE
from wheelbench.verify.checks.since.layout import is_public
from wheelbench.verify.checks.since.source import UNRESOLVED, Source, load_source
from wheelbench.wheel import Wheel

_PARAMETER_CHANGES = {
    BreakageKind.PARAMETER_REMOVED: "is gone",
    BreakageKind.PARAMETER_MOVED: "has moved",
    BreakageKind.PARAMETER_CHANGED_KIND: "is passed in another way",
    BreakageKind.PARAMETER_CHANGED_REQUIRED: "is now required",
    BreakageKind.PARAMETER_ADDED_REQUIRED: "is new, and required",
}
_VARIADIC = (ParameterKind.var_positional, ParameterKind.var_keyword)
_POSITIONAL = (ParameterKind.positional_only, ParameterKind.positional_or_keyword)
_RENAMING = (BreakageKind.PARAMETER_REMOVED, BreakageKind.PARAMETER_ADDED_REQUIRED)
_MACHINERY = ("__all__", "__del__", "__dir__", "__getattr__", "__path__", "__slots__")
_INCIDENTAL = re.compile(r"TypeVar|ParamSpec|getLogger|re\.compile|TypeAlias|Union\[|Callable\[")
_PLAIN_BASES = ("object", "abc.ABC", "typing.Generic", "typing.Protocol")

_Member = griffe.Object | griffe.Alias


def check_api(old: Wheel, new: Wheel, label: str) -> Iterator[Finding]:
    """Code that used the release `label` still finds its names, and its calls still fit."""
    try:
        yield from _compare(load_source(old), load_source(new), old.name.package, label)
    except Exception as error:  # Such as a damaged archive, or code that griffe cannot follow.
        found = f"Not all names were compared: {str(error)[:200]}"
        yield API_UNSURE.at("", found, "Compare them by other means.")


def _compare(before: Source, after: Source, package: str, label: str) -> Iterator[Finding]:
    for source, side in (before, f"In {label}, it"), (after, "It"):
        for name, cause in source.unread.items():
            if name in before.modules and name in after.modules:
                found = f"{side} does not parse, so its names were not compared: {cause}"
                yield API_UNSURE.at(name, found, "Run wheelbench on a Python that reads it.")
    for name, module in before.modules.items():
        if module.parent or name not in after.modules or not is_public([name], package):
            continue
        for breakage in griffe.find_breaking_changes(module, after.modules[name]):
            with contextlib.suppress(*UNRESOLVED):
                if breakage.kind is BreakageKind.OBJECT_REMOVED:
                    yield from _lost_name(breakage.obj, after, label)
                elif breakage.kind in _PARAMETER_CHANGES:
                    yield from _changed_call(breakage, before, label)


def _lost_name(member: _Member, after: Source, label: str) -> Iterator[Finding]:
    owner = member.parent
    # A lost module is reported with the files.
    if owner is None or isinstance(member, griffe.Module) or not member.runtime:
        return
    if owner.path in after.opaque or member.name in _MACHINERY:
        return
    if owner.is_class and hasattr(object, member.name):
        return
    successor = after.find(owner.path)
    if successor and member.name in getattr(successor, "overloads", ()):
        return
    # What a subclass inherits is reported once, where it was defined.
    if isinstance(member, griffe.Alias) and member.inherited:
        member = member.final_target
        if member.parent and member.parent.is_public and not after.find(member.path):
            owner = member.parent
    is_sure = _is_promised(member) and not (successor and _may_have_more(successor))
    found = f"{label} has this name, and this wheel does not"
    yield (API if is_sure else API_UNSURE).at(f"{owner.path}.{member.name}", found)


def _is_promised(member: _Member) -> bool:
    """Whether a name is surely meant for users, and no variable of the code's own."""
    owner = member.parent
    if not isinstance(member, griffe.Attribute) or owner is None:
        return True
    if owner.is_class:
        return member.labels != {"instance-attribute"} and not member.name.startswith("_")
    if member.is_exported or member.name == "__version__":
        return True
    return member.name.isupper() and not _INCIDENTAL.search(f"{member.annotation} {member.value}")


def _may_have_more(owner: _Member) -> bool:
    """Whether a module or a class may have names that its source does not show."""
    if any(name == "__getattr__" or name.endswith("/*") for name in owner.all_members):
        return True
    if isinstance(owner, griffe.Alias):
        owner = owner.final_target
    if not isinstance(owner, griffe.Class):
        return False
    return any(
        sum(getattr(base, "canonical_path", base) not in _PLAIN_BASES for base in each.bases)
        > len(each.resolved_bases)
        for each in (owner, *owner.mro())
    )


def _changed_call(breakage: griffe.Breakage, before: Source, label: str) -> Iterator[Finding]:
    new, parameter = breakage.obj, breakage.old_value or breakage.new_value
    old = breakage.old_value.function if breakage.old_value else before.find(new.path)
    if isinstance(old, griffe.Alias):
        old = old.final_target
    is_sure = not parameter.name.startswith("_")
    if isinstance(old, griffe.Function) and isinstance(new, griffe.Function):
        is_renaming = breakage.kind in _RENAMING
        if is_renaming and _has_unnamed_twin(parameter, old, new):
            return
        if parameter.kind in _VARIADIC:  # It may have been spelled out.
            is_sure &= all(each.name in old.parameters for each in new.parameters)
        # A decorator that comes with the change usually takes the old call, and warns.
        is_sure &= len(new.decorators) <= len(old.decorators)
    found = f"Since {label}, the parameter {parameter.name!r} {_PARAMETER_CHANGES[breakage.kind]}"
    yield (API if is_sure else API_UNSURE).at(new.path, found)


def _has_unnamed_twin(
    parameter: griffe.Parameter, old: griffe.Function, new: griffe.Function
) -> bool:
    """Whether a parameter that no caller could name has only changed its name."""
    if parameter.kind in _VARIADIC:
        return any(each.kind is parameter.kind for each in new.parameters)
    is_method = bool(old.parent and old.parent.is_class) and "staticmethod" not in old.labels
    for place, (one, other) in enumerate(zip(old.parameters, new.parameters, strict=False)):
        if parameter is one or parameter is other:
            is_unnamed = one.kind is ParameterKind.positional_only or (is_method and place == 0)
            fits = other.kind in _POSITIONAL and (one.required or not other.required)
            return is_unnamed and fits
    return False
