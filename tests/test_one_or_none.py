"""A conditional resource is one object to its author, whichever form kro is given."""

import pytest

from krender.core.yamlio import dump_all
from krender.diff.compare import compare
from tests.cli_support import invoke, write
from tests.diff_support import fails, found, notes
from tests.support import composed, render_text, resources_in

BODY = """
live = external("live", api_version="v1", kind="ConfigMap", name="live")
volume = None
if {test}:
    claim = simple.PersistentVolumeClaim(id="data", name={name}, namespace={home}, size="1Gi")
    volume = claim.spec.volumeName
config("reader", {{"volume": {read}}})
"""


@pytest.fixture
def side(tmp_path_factory):
    def render(outlived, test="spec.on", name='"data"', home='"home"', on=True):
        read = 'volume or "none"' if outlived else '"none"'
        body = BODY.format(test=test, name=name, home=home, read=read)
        objects = render_text(tmp_path_factory.mktemp("side"), composed(body, spec={"on": on}))
        assert ("forEach" in resources_in(objects)["data"]) == outlived
        return objects

    return render


def deletions(old, new):
    return [each for each in compare(old, new) if each.category.endswith("-delete")]


@pytest.mark.parametrize(
    "written",
    [
        {},
        {"name": 'f"{spec.name}-data"', "home": 'spec.labels.get("home", "home")'},
        {"test": 'spec.on and live.data["on"] == "yes"'},
    ],
)
def test_a_change_of_form_deletes_nothing(side, written):
    included, repeated = side(False, **written), side(True, **written)
    assert deletions(included, repeated) == deletions(repeated, included) == []


@pytest.mark.parametrize("was_outlived", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        {"test": "spec.count > 5"},
        {"test": 'spec.on and live.data["on"] == "yes"'},
        {"name": '"other"'},
        {"home": '"other"'},
    ],
)
def test_a_change_of_form_hides_no_deletion(side, was_outlived, change):
    old, new = side(was_outlived), side(True, **change)
    assert fails(old, new)
    assert fails(old[:-1], new[:-1])  # for instances that are rendered elsewhere
    assert "made again" not in notes(deletions(old, new))


def test_diff_and_expand_say_that_it_is_off(side, tmp_path):
    on, off = side(True), side(True, on=False)
    assert [each.what for each in found(on, off, "will-delete")] == ["is turned off"]
    write(tmp_path, {"on.yaml": dump_all(on), "off.yaml": dump_all(off)})
    assert "\n# data\n" in invoke("expand", str(tmp_path / "on.yaml")).stdout
    assert "data is left out" in invoke("expand", str(tmp_path / "off.yaml")).stdout
