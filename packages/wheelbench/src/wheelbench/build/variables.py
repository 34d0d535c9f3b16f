"""Tell the variables that may decide a build from those that differ in every shell or CI run."""

import fnmatch
import re
from collections.abc import Iterable, Mapping

from wheelbench.workspace.inputs import digest


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))


# The programs that PATH leads to are inputs of their own.
_SHELL = _any_of(
    """
    _ PATH PWD OLDPWD SHELL SHLVL PS1 PROMPT TEMP TMP TMPDIR COLUMNS LINES TERM TERM_* COLORTERM
    FORCE_COLOR NO_COLOR CLICOLOR* LS_COLORS DISPLAY WAYLAND_DISPLAY WINDOWID XAUTHORITY STY
    TMUX* SSH_* GPG_TTY DBUS_* XDG_SESSION_* XDG_RUNTIME_DIR ITERM_* KITTY_* WT_* VSCODE_*
    GNOME_TERMINAL_* SECURITYSESSIONID INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID
    VIRTUAL_ENV* UV UV_RUN_RECURSION_DEPTH NOX_CURRENT_SESSION CCACHE_* WHEELBENCH_*
    UV_PROJECT_ENVIRONMENT UV_PYTHON HYPERFINE_* PYTEST_*
    """.split()
)
_CI_RUN = _any_of(["ACTIONS_*", "CI_*", "GITHUB_*", "RUNNER_*", "HOSTNAME"])


def describes_shell(name: str) -> bool:
    """Whether a variable only describes the shell or the terminal."""
    return _SHELL.match(name) is not None


def environment_state(variables: Mapping[str, str], scripts: str) -> str:
    """Hash all that a program may have read. A CI run's variables count if a script names them."""
    named = set(re.findall(r"\w+", scripts))
    names = (name for name in variables if name in named or not _CI_RUN.match(name))
    return digest(sorted((name, variables[name]) for name in names if not describes_shell(name)))
