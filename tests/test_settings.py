import pytest

from krender.core.diagnostics import RenderError
from krender.core.options import Settings
from krender.load.settings import load_settings
from tests.cli_support import write

EVERY_KEY = """kro_version = "v0.10.0"
feature_gates = ["DeletionPolicy"]
crds = ["crds/"]
lifecycle = "managed"
job_image = "registry.example/job:1"
silence = ["COMPOSITIONS_LEFT_OUT"]
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_nearest_file_marks_the_root(tmp_path, encoding):
    saved = EVERY_KEY.replace("\n", "\r\n").encode(encoding)
    files = {"krender.toml": "x", "p/krender.toml": saved, "p/crds/a": "", "p/app/a.py": ""}
    root = write(tmp_path, files) / "p"
    assert load_settings(root / "app/a.py") == Settings(
        root,
        kro_version=(0, 10, 0),
        feature_gates=frozenset({"DeletionPolicy"}),
        crds=(root / "crds",),
        lifecycle="managed",
        job_image="registry.example/job:1",
        silenced=frozenset({"COMPOSITIONS_LEFT_OUT"}),
    )


def test_without_a_file_the_path_is_the_root(tmp_path):
    assert load_settings(tmp_path) == Settings(tmp_path)


def test_flags_lie_over_the_file(tmp_path):
    write(tmp_path, {"krender.toml": EVERY_KEY, "crds/a": ""})
    flags = {"kro_version": "0.9.4", "lifecycle": None, "feature_gates": ["CELOmitFunction"]}
    settings = load_settings(tmp_path, **flags)
    assert (settings.kro_version, settings.lifecycle) == ((0, 9, 4), "managed")
    assert settings.feature_gates == {"CELOmitFunction", "DeletionPolicy"}


@pytest.mark.parametrize(
    ("line", "code", "advice"),
    [
        ('kro-version = "0.9.3"', "SETTING_UNKNOWN", "`kro_version`"),
        ('[tool]\nlifecycle = "plain"', "SETTING_UNKNOWN", "heading"),
        ("kro_version = 0.9", "SETTING_INVALID", "quotes"),
        ('kro_version = "0.9"', "SETTING_INVALID", "three numbers"),
        ('kro_version = "0.8.5"', "SETTING_INVALID", "0.9.2 or later"),
        ('feature_gates = ["deletionpolicy"]', "SETTING_INVALID", "`DeletionPolicy`"),
        ('lifecycle = "manage"', "SETTING_INVALID", "`managed`"),
        ('crds = "crds/"', "SETTING_INVALID", "list"),
        ('crds = ["gone"]', "SETTING_INVALID", "does not exist"),
        ('crds = [".."]', "SETTING_INVALID", "outside"),
        ('job_image = ""', "SETTING_INVALID", "one word"),
        ('silence = ["left out"]', "SETTING_INVALID", "no code"),
        ("kro_version = 0.9.3", "SETTINGS_SYNTAX", 'key = "text"'),
        ("lifecycle = \u201cplain\u201d", "SETTINGS_SYNTAX", "curly"),
        ('lifecycle\xa0= "plain"', "SETTINGS_SYNTAX", "no-break"),
    ],
)
def test_a_mistake_is_refused_at_its_line(tmp_path, line, code, advice):
    with pytest.raises(RenderError) as error:
        load_settings(write(tmp_path, {"krender.toml": f"# settings\n\n{line}\n"}))
    [problem] = error.value.diagnostics
    assert (problem.code, problem.location.line) == (code, 3)
    assert advice in problem.message + problem.fix
