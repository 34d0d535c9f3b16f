"""The one place that starts a process."""

from wheelbench.process.quoting import fill
from wheelbench.process.supervisor import Supervisor
from wheelbench.process.task import Command, CommandError, Task, inherited_variables, query

__all__ = ["Command", "CommandError", "Supervisor", "Task", "fill", "inherited_variables", "query"]
