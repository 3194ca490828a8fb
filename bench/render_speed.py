"""A whole render's time and memory, beside Helm's and cdk8s's for the same objects.

Run from the repository's root: python -m bench.render_speed
The peers' inputs are in ../shared/bench. cdk8s takes part if it is installed, with Node.js.
"""

import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
PEERS = ROOT.parent / "shared" / "bench"
HELM = ROOT / ".tools" / "conda" / "bin" / "helm"
COUNTS, ROUNDS = (1, 100, 1000), 7


def commands(count):
    """By name: the command, and how many objects it must print."""
    render = [
        Path(sys.executable).with_name("render"),
        ROOT / "bench" / "apps",
        "-p",
        f"count={count}",
    ]
    found = {
        "helm": (
            [HELM, "template", "bench", PEERS / "chart", "--set", f"count={count}"],
            5 * count,
        ),
        "krender": (render, 2 * count + 1),
        "krender direct": ([*render, "--mode", "direct"], 5 * count),
    }
    if importlib.util.find_spec("cdk8s"):
        found["cdk8s"] = [sys.executable, PEERS / "cdk8s_apps.py", str(count)], 5 * count
    return found


def measure(command, objects):
    """Seconds, and the peak MiB of the largest process."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        printed = sum(line.startswith(b"kind:") for line in output)
    assert (status, printed) == (0, objects), f"{command}: status {status}, {printed} objects"
    return seconds, usage.ru_maxrss / 1024


def main():
    if not PEERS.is_dir() or not HELM.exists():
        sys.exit("this needs ../shared/bench, and Helm from scripts/install-tools")
    print("| Apps | Program | Seconds | Time / Helm's | MiB | Memory / Helm's |")
    print("|--:|---|--:|--:|--:|--:|")
    for count in COUNTS:
        programs = commands(count)
        # In turn, so that all meet the same load. The first round warms the caches.
        rounds = [
            {name: measure(*how) for name, how in programs.items()} for _ in range(ROUNDS + 1)
        ]
        medians = {
            name: [statistics.median(each[name][n] for each in rounds[1:]) for n in (0, 1)]
            for name in programs
        }
        for name, (seconds, mebibytes) in medians.items():
            slower, larger = seconds / medians["helm"][0], mebibytes / medians["helm"][1]
            figures = f"{seconds:.2f} | {slower:.1f} | {mebibytes:.0f} | {larger:.1f}"
            print(f"| {count} | {name} | {figures} |")


if __name__ == "__main__":
    main()
