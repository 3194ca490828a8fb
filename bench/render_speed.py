"""A whole render's time and memory, beside Helm's and cdk8s's for the same objects.

Run from the repository's root: python -m bench.render_speed
It needs `pip install cdk8s`, Node.js, Helm from scripts/install-tools, and ../shared/bench.
It exits 1 if a target is missed.
"""

import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from bench.projects import write_apps, write_instances

ROOT = Path(__file__).parents[1]
PEERS = ROOT.parent / "shared" / "bench"
HELM = ROOT / ".tools" / "conda" / "bin" / "helm"
BIN = Path(sys.executable).parent


class Run(NamedTuple):
    command: list
    objects: int  # that it must print
    folder: Path = ROOT


class Cost(NamedTuple):
    seconds: float
    mebibytes: float  # the peak of the largest process


def measure(run):
    # Installed code has its bytecode. A render never keeps a project's.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen(
            run.command, stdout=output, stderr=subprocess.DEVNULL, cwd=run.folder, env=environment
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        printed = sum(line.startswith(b"kind:") for line in output)
    assert (status, printed) == (0, run.objects), f"{run}: status {status}, {printed} objects"
    return Cost(seconds, usage.ru_maxrss / 1024)


def medians(runs, rounds):
    """In turn, so that all meet the same load. A first round warms the file cache."""
    costs = [{name: measure(run) for name, run in runs.items()} for _ in range(rounds + 1)][1:]
    found = {
        name: Cost(*map(statistics.median, zip(*(each[name] for each in costs), strict=True)))
        for name in runs
    }
    for name, cost in found.items():
        print(f"| {name} | {cost.seconds:.3f} | {cost.mebibytes:.0f} |", flush=True)
    return found.values()


def render(folder, objects):
    return Run([BIN / "render", "--strict", "."], objects, folder)


def beside_peers(folder, count):
    chart = [HELM, "template", "bench", PEERS / "chart", "--set", f"count={count}"]
    apps = "1 app" if count == 1 else f"{count} apps"
    runs = {
        f"{apps}, krender": render(write_apps(folder / f"apps-{count}", count), 3 * count),
        f"{apps}, cdk8s": Run([sys.executable, PEERS / "cdk8s_apps.py", str(count)], 5 * count),
        f"{apps}, Helm": Run(chart, 5 * count),
    }
    ours, cdk8s, _ = medians(runs, 11)
    return ours, cdk8s


def tenfold(name, runs):
    tenth, whole = medians(runs, 3)
    yield f"{name}: time / a tenth's", whole.seconds / tenth.seconds, 12
    yield f"{name}: memory / a tenth's", whole.mebibytes / tenth.mebibytes, 12


def results(folder):
    """Each figure, with the most that it may be."""
    ours, cdk8s = beside_peers(folder, 1)
    yield "1 app: time / cdk8s's", ours.seconds / cdk8s.seconds, 0.5
    ours, cdk8s = beside_peers(folder, 100)
    yield "100 apps: time / cdk8s's", ours.seconds / cdk8s.seconds, 0.6
    yield "100 apps: MiB", ours.mebibytes, 100
    apps = {f"{n} apps": render(write_apps(folder / f"many-{n}", n), 3 * n) for n in (100, 1000)}
    yield from tenfold("1,000 apps", apps)
    instances = {
        f"{n} instances": render(write_instances(folder / f"instances-{n}", n), 2 * n + 1)
        for n in (1000, 10000)
    }
    yield from tenfold("10,000 instances", instances)
    starts = {
        "krender discover": Run([BIN / "krender", "discover"], 0, folder / "apps-100"),
        "python -c pass": Run([sys.executable, "-c", "pass"], 0),
    }
    discover, bare = medians(starts, 31)
    yield "`krender discover`: time / `python -c pass`'s", discover.seconds / bare.seconds, 3


def main():
    if not (PEERS.is_dir() and HELM.exists() and importlib.util.find_spec("cdk8s")):
        sys.exit("this needs ../shared/bench, cdk8s, and scripts/install-tools' Helm")
    print("| Work | Seconds | MiB |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        found = list(results(Path(folder)))
    print("\n| Figure | Measured | At most |\n|---|--:|--:|")
    for name, figure, most in found:
        print(f"| {name} | {figure:.2f} | {most} |")
    sys.exit(any(figure > most for _, figure, most in found))


if __name__ == "__main__":
    main()
