"""The RGDs of kro's repository and of TypeKro that kro accepts."""

import csv

# By file: the code, and why no composition can be the same RGD.
REFUSED = {
    "typekro/v032-artifact-rgd.yaml": (
        "IMPORT_NEEDS_MIGRATION",
        "its schema has a field for each artifact output, where every composition has one map",
    ),
}


def corpus(shared_data):
    with (shared_data / "kro" / "verdicts.tsv").open() as verdicts:
        rows = [*csv.reader(verdicts, delimiter="\t")]
    names = [f"kro/rgds/{row[0]}" for row in rows if row[1] == "accepted"]
    names += sorted(f"typekro/{each.name}" for each in (shared_data / "typekro").glob("*.yaml"))
    # Two of TypeKro's read a field that a Service lacks, and kro accepts them with it corrected.
    texts = {name: (shared_data / name).read_text(encoding="utf-8") for name in names}
    return {k: x.replace("svc.status.clusterIP", "svc.spec.clusterIP") for k, x in texts.items()}
