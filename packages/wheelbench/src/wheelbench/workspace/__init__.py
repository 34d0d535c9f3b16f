"""The packages of a project, their settings and their dependency graph."""

from wheelbench.workspace.discovery import Workspace, load_workspace
from wheelbench.workspace.package import Package

__all__ = ["Package", "Workspace", "load_workspace"]
