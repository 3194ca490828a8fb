"""`assume_exists`: objects that a render refers to, and that something else makes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from krender.authoring.declarations import assumed_on_import, collector
from krender.core.assumed import Assumed, fault_of
from krender.core.diagnostics import refuse, user_location
from krender.expr.types import STRING
from krender.trace.fitting import Fitter
from krender.trace.session import Session
from krender.trace.values import Symbolic, running


def assume_exists(
    kind: str, name: str, namespace: str | None = None, *, keys: Iterable[str] | None = None
) -> None:
    """Declare that something else makes this object, so that references to it are not reported.

    It renders nothing. With no namespace it stands for any, and `*` in a name for any text. Pods
    are named by a label, as in `app=db`. `keys` are all those of a Secret or a ConfigMap.
    """
    assume(Assumed(kind, name, namespace, None if keys is None else _listed(keys), user_location()))


def assume(given: Assumed) -> None:
    run = running.trace if isinstance(running.trace, Session) else None
    assumed = given._replace(name=_text(given.name, run), namespace=_text(given.namespace, run))
    if fault := fault_of(assumed, symbolic=run is not None):
        raise refuse("INVALID_EXTERNAL", f"`assume_exists` {fault[0]}", fix=fault[1])
    if run is not None:
        run.assumed.append(assumed)
    elif (declarations := collector()) is not None:
        declarations.assumed.append(assumed)
    elif assumed.location is not None:
        assumed_on_import.setdefault(assumed.location.file, []).append(assumed)


def _text(value: Any, run: Session | None) -> Any:
    if run is None:
        return value
    fitter = Fitter()
    content = fitter.fit(value, STRING, "assume_exists").content
    fitter.problems.raise_errors()
    return content


def _listed(keys: Any) -> frozenset[str]:
    constant = isinstance(keys, Iterable) and not isinstance(keys, str | Symbolic)
    listed = list(keys) if constant else [None]
    if not all(type(each) is str for each in listed):
        message = "`keys` must be a list of constant strings"
        raise refuse("INVALID_EXTERNAL", message, fix='write `keys=["url"]`, or leave it out')
    return frozenset(map(str, listed))
