"""Print the tables of docs/speed.md: `python -m benchmarks.speed [--only PART ...]`."""

import argparse
from importlib import import_module

from threadpoolctl import threadpool_limits

from benchmarks import kernel_rates, scaling
from benchmarks.comparison import duration, print_table, three_digits

_BESIDE_PEERS = ("learner", "backend", "structure", "shapes", "io")
_COLUMNS = ("Workload", "fastgm", "Peer", "Its time", "Ratio", "fastgm's answer", "The peer's")
_ALONE = {
    "growth": (scaling.GROWTH_COLUMNS, scaling.growth),
    "interfaces": (("Meshes of 20 nodes", "Fit", "Match"), scaling.interfaces),
    "estimators": (("Data", "Cluster", "Fit a classifier", "Classify a graph"), scaling.estimators),
    "start-up": (("New process", "Time"), scaling.start_up),
    "kernels": (kernel_rates.COLUMNS, kernel_rates.kernels),
}


def beside_peers(part):
    for row in import_module(f"benchmarks.compare_{part}").comparisons():
        ratio = f"{three_digits(row.peer_seconds / row.seconds)}x"
        times = duration(row.seconds), row.peer, duration(row.peer_seconds)
        yield row.workload, *times, ratio, row.quality, row.peer_quality


def main():
    parts = [*_BESIDE_PEERS, *_ALONE]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, metavar="PART")
    import_module("scipy.linalg")  # the limit reaches only libraries that are loaded
    with threadpool_limits(1):
        for part in parser.parse_args().only:
            if part in _ALONE:
                columns, rows = _ALONE[part]
                print_table(part.capitalize(), columns, rows())
            else:
                print_table(part.capitalize(), _COLUMNS, beside_peers(part))


if __name__ == "__main__":
    main()
