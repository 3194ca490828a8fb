"""Puts this process under every rule of a render, for good."""

from __future__ import annotations

import locale
import os
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress

from krender.core.diagnostics import Diagnostic
from krender.load import hook
from krender.load.sandbox import kernel
from krender.load.sandbox.audit import Audit
from krender.load.sandbox.callers import Callers
from krender.load.sandbox.hidden import Hidden
from krender.load.sandbox.listings import sort_listings
from krender.load.sandbox.patching import OnImport
from krender.load.sandbox.places import Places

_ENVIRONMENT = {"LC_ALL": "C.UTF-8", "TZ": "UTC0", "PYDANTIC_DISABLE_PLUGINS": "__all__"}


def forget_surroundings() -> None:
    """Undo what this process took from its environment as it started."""
    os.environ.clear()
    os.environ.update(_ENVIRONMENT)
    time.tzset()
    for name in ("en_US.UTF-8", "C.UTF-8"):  # for `open`; the last one that exists stays
        with suppress(locale.Error):
            locale.setlocale(locale.LC_CTYPE, name)
    sys.argv[:] = ["krender"]
    sys.set_int_max_str_digits(sys.int_info.default_max_str_digits)
    warnings.resetwarnings()
    for category in (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning):
        warnings.simplefilter("ignore", category)


def contain(places: Places, libraries: list[str], report: Callable[[Diagnostic], None]) -> None:
    """`report` hears of each refusal before it is raised."""
    kernel.confine([*(each.rstrip(os.sep) or os.sep for each in places.all), *libraries])
    callers = Callers(places.root, report)
    audit, hidden = Audit(places, callers), Hidden(callers)
    hidden.install()
    OnImport(hidden.patches() | audit.patches() | sort_listings())
    hook.Loader.builtins = hidden.project_builtins()
    audit.install()
