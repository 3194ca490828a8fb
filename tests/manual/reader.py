"""Does what a page says, block by block, in a folder of its own."""

import os
import shlex

from tests.cluster.tools import path_with_krender
from tests.manual.pages import blocks_of, matches, patched
from tests.manual.shell import Shell


def environment(home, **more):
    """With no way to a cluster but one that the test gives."""
    home.mkdir(exist_ok=True)
    own = {"HOME": str(home), "PATH": path_with_krender(), "LANG": "C.UTF-8"}
    kept = {key: os.environ[key] for key in ("TMPDIR", "LD_LIBRARY_PATH") if key in os.environ}
    return kept | own | more


class Reader:
    def __init__(self, folder, env, *, fork=True):
        folder.mkdir(exist_ok=True)
        self.top = folder.resolve()
        self.shell = Shell(self.top, env, fork=fork)
        self.unrun = {}  # Python files, and the block that last wrote each
        self.tracking = True

    def follow(self, page, *, live=False):
        """Offline, it stops at the first block that needs the live tests' programs."""
        self.tracking = not live  # the offline run has answered for the files before that block
        for block in blocks_of(page):
            if block.is_live and not live:
                break
            self.tracking |= block.is_live
            if block.title:
                self.write(block)
            elif block.language == "python":
                self.render_alone(block)
            self.type(block)
        for file in list(self.unrun):
            self.run_if_unrun(file)

    def write(self, block):
        file = self.top / block.title
        is_diff = block.language == "diff"
        self.run_if_unrun(file)
        file.parent.mkdir(parents=True, exist_ok=True)
        text = patched(file.read_text(encoding="utf-8"), block.text) if is_diff else block.text
        file.write_text(text, encoding="utf-8")
        # A change to krender's own source shows in the output of the commands.
        if self.tracking and file.suffix == ".py" and not block.title.startswith("renderer/"):
            self.unrun[file] = block
            self.shell.rendered -= {file, file.parent}

    def type(self, block):
        commands = block.commands
        for command, after in zip(commands, [*commands[1:], None], strict=False):
            output = self.shell.run(command.line)
            report = f"{block.place}: $ {command.line}\n{output}"
            print(report)  # `pytest -s` shows what each `...` stands for
            assert matches(command.shown, output), report
            admitted = "error" in "".join(command.shown).lower()
            if command.line != "echo $?" and not (after and after.line == "echo $?"):
                assert admitted or self.shell.status == 0, f"exit {self.shell.status}: {report}"
            if command.line.startswith("pytest"):
                folder = self.shell.folder
                named = [folder / x for x in shlex.split(command.line)[1:] if x[0] != "-"]
                tests = (x for x in self.unrun if x.name.startswith("test_"))
                run = (x for x in tests if any(map(x.is_relative_to, named or [folder])))
                self.shell.rendered.update(run)

    def render_alone(self, block):
        folder = self.top.parent / f"alone-{block.place.partition(':')[2]}"
        folder.mkdir()
        (folder / "example.py").write_text(block.text, encoding="utf-8")
        self.must_run(block, folder, "render example.py")

    def run_if_unrun(self, file):
        block = self.unrun.pop(file, None)
        if block and self.shell.rendered.isdisjoint((file, file.parent)):
            program = "pytest -q" if file.name.startswith("test_") else "render"
            self.must_run(block, file.parent, f"{program} {file.name}")

    def must_run(self, block, folder, line):
        shell = Shell(folder, self.shell.env, fork=self.shell.fork)
        output = shell.run(line)
        # A file of models or helpers has run to its end, and has nothing to render.
        is_library = output.count("error") == 1 and "NOTHING_RENDERED" in output
        assert shell.status == 0 or is_library, f"{block.place}: $ {line}\n{output}"
