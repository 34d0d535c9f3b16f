"""The one place that starts a process."""

from wheelbench.process.conversation import Conversation
from wheelbench.process.queries import git, query
from wheelbench.process.quoting import fill, hook_places
from wheelbench.process.supervisor import Supervisor
from wheelbench.process.task import Command, CommandError, Task, inherited_variables

__all__ = [
    "Command",
    "CommandError",
    "Conversation",
    "Supervisor",
    "Task",
    "fill",
    "git",
    "hook_places",
    "inherited_variables",
    "query",
]
