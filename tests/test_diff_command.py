import json
import subprocess

import pytest
from click.testing import CliRunner

from krender.cli.commands import krender
from krender.core import keys
from krender.core.yamlio import dump_all
from krender.emit.tree import write_tree
from tests.cli_support import contents, invoke, write
from tests.cluster.tools import system_tool
from tests.diff_cases import edited, make, make_rgd
from tests.diff_support import ORPHANED, app, claim, config

WITH_CLAIM, WITHOUT_CLAIM = dump_all(app([claim(), config()])), dump_all(app([config()]))
COMPOSITION = """
from krender import Model, composition, instance, resource
from sizes import SIZE

class Spec(Model):
    disk: bool
    {field}

@composition(api_version="example.com/v1", kind="App")
def app(spec: Spec) -> None:
    if spec.disk:
        resource("data", {{
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": {{"name": "data"}},
            "spec": {{
                "accessModes": ["ReadWriteOnce"],
                "resources": {{"requests": {{"storage": SIZE}}}},
            }},
        }})

instance(app, "shop", namespace="default", spec=Spec(disk={disk}))
"""


def project(disk=True, field="note: str | None = None", size="2Gi"):
    return {
        "krender.toml": "",
        "sizes.py": f"SIZE = {size!r}\n",
        "apps/shop/app.py": COMPOSITION.format(disk=disk, field=field),
    }


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def diff_files(tmp_path):
    def run(old, new, *flags):
        write(tmp_path, {"old.yaml": old, "new.yaml": new})
        arguments = ["diff", "old.yaml", "new.yaml", *flags]
        return CliRunner().invoke(krender, arguments, catch_exceptions=False)

    return run


def counts(result):
    return {name: n for name, n in json.loads(result.stdout)["counts"].items() if n}


def test_text(diff_files):
    result = diff_files(WITH_CLAIM, WITHOUT_CLAIM)
    assert result.exit_code == 1
    assert result.stdout == (
        "Will delete\n"
        "  Instance App ns/shop:\n"
        "    PersistentVolumeClaim ns/data (stateful): leaves the graph\n"
        "\n"
        "May delete\n"
        "  Any instance of app that is not in this render:\n"
        "    PersistentVolumeClaim <data> (stateful): leaves the graph\n"
        "\n"
        "This change deletes state. (will delete: 1, may delete: 1)\n"
    )


def test_json(diff_files):
    report = json.loads(diff_files(WITH_CLAIM, WITHOUT_CLAIM, "--format", "json").stdout)
    assert report["fails"] is True
    assert report["findings"][0] == {
        "category": "will-delete",
        "object": {"group": "", "kind": "PersistentVolumeClaim", "namespace": "ns", "name": "data"},
        "instance": {"group": "example.com", "kind": "App", "namespace": "ns", "name": "shop"},
        "rgd": None,
        "resource": "data",
        "path": None,
        "what": "leaves the graph",
        "notes": [],
        "stateful": True,
        "fails": True,
    }


def test_markdown_shows_a_value_as_text(diff_files):
    old, new = (dump_all([make("v1", "ConfigMap", data={"a`\n": v})]) for v in ("a", "<b>*@c*"))
    assert diff_files(old, new, "--format", "markdown").stdout.splitlines()[2:] == [
        "### Compatible",
        "",
        r'- `ConfigMap x` `` data["a`\n"] ``: changes from "a" to "\<b\>\*\@c\*"',
    ]


def test_a_shared_note_is_written_once_and_marked_on_each(diff_files):
    old = app([claim("a", "a", annotations=ORPHANED), claim("b", "b", annotations=ORPHANED)])
    lines = diff_files(dump_all(old), dump_all(old[:1]), "--format", "markdown").stdout.splitlines()
    first = lines.index("- `PersistentVolumeClaim ns/a` (stateful): goes with App ns/shop")
    assert lines[first + 1].endswith("first with `krender-job release`.")
    assert lines[first + 3] == "  - As above."


def test_what_blocks_nothing_exits_0(diff_files):
    same = diff_files(WITH_CLAIM, WITH_CLAIM)
    assert (same.exit_code, same.stdout) == (0, "No changes.\n")
    assert diff_files(WITHOUT_CLAIM, WITH_CLAIM).exit_code == 0
    assert diff_files("", WITH_CLAIM).exit_code == 0


def test_the_target_comes_from_flags_and_from_krender_toml(diff_files, tmp_path):
    old, new = dump_all(app([claim(annotations=ORPHANED)])), dump_all(app([]))
    assert diff_files(old, new).exit_code == 1
    gate = ("--feature-gate", "DeletionPolicy")
    assert diff_files(old, new, "--kro-version", "0.10.0", *gate).exit_code == 0
    write(tmp_path, {"krender.toml": 'kro_version = "0.10.0"'})
    assert diff_files(old, new, *gate).exit_code == 0


@pytest.mark.parametrize("arguments", [[], ["a"], ["a", "b", "c"], ["--base", "HEAD", "a", "b"]])
def test_wrong_usage(arguments):
    assert CliRunner().invoke(krender, ["diff", *arguments]).exit_code == 2


@pytest.mark.parametrize(
    ("objects", "code"),
    [
        ([["hunter2"]], "YAML_NOT_AN_OBJECT"),
        ([make("v1", "Secret", None)], "DIFF_INPUT_INVALID"),
        ([make("v1", "Secret", ["hunter2"])], "DIFF_INPUT_INVALID"),
        ([edited(make("v1", "Secret"), "metadata.labels", "hunter2")], "DIFF_INPUT_INVALID"),
        ([make("v1", "Secret"), make("v1", "Secret", data={"a": "hunter2"})], "DIFF_INPUT_INVALID"),
        ([edited(make_rgd(), "spec", "hunter2")], "DIFF_INPUT_INVALID"),
    ],
)
def test_a_bad_file_is_refused(diff_files, objects, code):
    result = diff_files(WITH_CLAIM, dump_all(objects))
    assert (result.exit_code, result.stdout) == (1, "")
    assert code in result.stderr
    assert "new.yaml" in result.stderr
    assert "hunter2" not in result.stderr


def test_a_missing_side_is_not_taken_for_an_empty_one(tmp_path):
    write(tmp_path, {"new.yaml": WITH_CLAIM})
    result = CliRunner().invoke(krender, ["diff", "old.yaml", "new.yaml"])
    assert (result.exit_code, result.stdout) == (1, "")
    assert "PATH_NOT_FOUND" in result.stderr


def test_two_folders_are_rendered_and_the_flag_is_for_the_new_one(tmp_path):
    write(tmp_path / "old", project())
    write(tmp_path / "new", project(field=""))
    sides = ("diff", "old/apps/shop", "new/apps/shop")
    assert "A render with `--allow-breaking App`" in invoke(*sides).stdout
    assert "kro lets this through" in invoke(*sides, "--allow-breaking", "App").stdout


class TestBase:
    @pytest.fixture
    def commit(self, tmp_path):
        def git(*arguments, cwd=tmp_path):
            settings = ("user.name=t", "user.email=t@example.com", "protocol.file.allow=always")
            options = [word for setting in settings for word in ("-c", setting)]
            command = [system_tool("git"), *options, *arguments]
            subprocess.run(command, cwd=cwd, check=True, capture_output=True)

        def commit(files, folder=tmp_path):
            git("init", cwd=write(folder, files))
            git("add", ".", cwd=folder)
            git("commit", "--no-gpg-sign", "-m", "change", cwd=folder)

        commit.git = git
        return commit

    def diff(self, *arguments, base="HEAD"):
        return invoke("diff", "--format", "json", "--base", base, *arguments)

    def test_the_repository_is_left_as_it_was(self, commit, tmp_path, monkeypatch):
        commit(project() | {".gitattributes": "sizes.py export-ignore\n"})
        write(tmp_path, project(disk=False) | {"staged.txt": "a"})
        commit.git("add", "staged.txt")
        before = contents(tmp_path)
        monkeypatch.chdir("apps/shop")
        result = self.diff()
        assert (result.exit_code, counts(result)) == (1, {"will-delete": 1, "compatible": 1})
        assert contents(tmp_path) == before

    def test_each_side_imports_its_own_modules(self, commit, tmp_path):
        commit(project())
        write(tmp_path, project(size="1Gi"))
        assert counts(self.diff("apps/shop/app.py"))["immutable"] == 1

    @pytest.mark.parametrize("earlier", ["README.md", "apps/shop/README.md"])
    def test_a_path_that_is_new(self, commit, tmp_path, earlier):
        commit({earlier: "Nothing yet."})
        write(tmp_path, project())
        result = self.diff("apps/shop")
        assert (result.exit_code, counts(result)) == (0, {"compatible": 2})

    def test_a_path_that_is_gone(self, commit, tmp_path):
        commit({"out/all.yaml": WITH_CLAIM})
        commit.git("rm", "-r", "out")
        result = self.diff("out/all.yaml")
        assert (result.exit_code, counts(result)) == (1, {"will-delete": 3, "kept": 1})
        assert "PATH_NOT_FOUND" in self.diff("never").stderr

    def test_a_submodule_is_taken_at_its_old_commit(self, commit, tmp_path):
        commit({"all.yaml": WITH_CLAIM}, tmp_path / "vendor")
        commit({"krender.toml": ""})
        commit({"all.yaml": WITHOUT_CLAIM}, tmp_path / "vendor")
        write(tmp_path, {"vendor/all.yaml": WITHOUT_CLAIM})
        (tmp_path / "link.yaml").symlink_to("vendor/all.yaml")
        commit.git("add", "link.yaml")
        commit.git("commit", "--no-gpg-sign", "-m", "link")
        assert counts(self.diff("link.yaml"))["will-delete"] == 1

    def test_a_link_is_followed_as_it_was(self, commit, tmp_path):
        (tmp_path / "current").symlink_to("v1")
        commit({"v1/all.yaml": WITH_CLAIM})
        write(tmp_path, {"v2/all.yaml": WITHOUT_CLAIM})
        (tmp_path / "current").unlink()
        (tmp_path / "current").symlink_to("v2")
        assert counts(self.diff("current/all.yaml"))["will-delete"] == 1

    def test_a_refusal_of_the_old_side_names_the_revision(self, commit, tmp_path):
        commit({"all.yaml": "kind: ConfigMap\n"})
        write(tmp_path, {"all.yaml": WITH_CLAIM})
        result = self.diff("all.yaml")
        assert (result.exit_code, result.stdout) == (1, "")
        assert "\nHEAD:all.yaml:1: error YAML_NOT_AN_OBJECT" in result.stderr

    def test_an_unknown_revision_or_no_repository(self, commit, tmp_path, monkeypatch):
        monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
        assert "DIFF_BASE_UNREADABLE" in self.diff().stderr
        commit({"all.yaml": WITH_CLAIM})
        result = self.diff(base="no-such-branch")
        assert (result.exit_code, result.stdout) == (1, "")
        assert "git knows no commit `no-such-branch`" in result.stderr


def test_an_output_folder_is_read_with_the_manifests_beside_it(tmp_path):
    for name, resources in (("old", [claim(), config()]), ("new", [config()])):
        write_tree(app(resources), tmp_path / name)
    write(tmp_path, {"old/more.yaml": dump_all([make("v1", "ConfigMap", "more")])})
    write(tmp_path, {"new/other.yaml": dump_all([make("v1", "ConfigMap", "other")])})
    result = invoke("diff", "old", "new")
    assert result.exit_code == 1
    assert "PersistentVolumeClaim ns/data (stateful): leaves the graph" in result.stdout
    assert "more: leaves the render" in result.stdout


def test_an_overlay_is_read_with_its_patch(tmp_path):
    rgd, one = app([config()])
    annotated = rgd["metadata"] | {"annotations": {keys.ALLOW_BREAKING_CHANGES: "true"}}
    objects = [rgd | {"metadata": annotated}, one]
    write_tree(objects, tmp_path / "overlay", overlay=True)
    write(tmp_path, {"same.yaml": dump_all(objects)})
    assert invoke("diff", "same.yaml", "overlay").stdout == "No changes.\n"


def test_a_kustomization_among_the_crds_is_skipped(tmp_path):
    crds = {"krender.toml": 'crds = ["crds"]', "crds/kustomization.yaml": "resources: []"}
    write(tmp_path, project() | crds)
    assert invoke("diff", "apps/shop", "apps/shop").stdout == "No changes.\n"
