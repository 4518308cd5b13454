"""Print every comparison of the suite as a ratio measured in one run: `python -m bench.ratios [WORD]`."""

import sys

from threadpoolctl import threadpool_limits

from bench import kernels, public
from bench.comparison import best_seconds, prepared
from fastsnake.study.report import Table, figure

_IN_THE_DOCS = "50 iterations", "1 iteration", "exact E-step", "a round of"


def ratios(cases):
    rows = []
    for name, make in cases.items():
        ours, theirs = best_seconds(prepared(make))
        rows.append([name, f"{1e3 * ours:.4g}", f"{1e3 * theirs:.4g}", figure(theirs / ours)])
    return Table(["Work / against", "ms", "The other's ms", "Speed-up"], rows)


def figures():
    sizes = public.SIZES
    memory = ["Peak extra memory, in copies of the map", *(f"{public.track_extra_memory(size):.2f}" for size in sizes)]
    scores = [[damage, f"{public.track_dice_on_outlines(damage):.3f}"] for damage in public.DAMAGE]
    return {
        "peer ratios": ratios({name: make for name, make in public.CASES.items() if not name.endswith("/ sum")}),
        "sum ratios": ratios({name: make for name, make in public.CASES.items() if name.endswith("/ sum")}),
        "kernel ratios": ratios({name: make for name, make in kernels.CASES.items() if name.startswith(_IN_THE_DOCS)}),
        "align memory": Table(["Side of a float32 map", *map(str, sizes)], [memory]),
        "align accuracy": Table(["Map", "Dice"], [["the U", f"{public.track_dice_on_the_u():.3f}"], *scores]),
    }


if __name__ == "__main__":
    with threadpool_limits(1):
        print(
            ratios(
                {name: make for name, make in (kernels.CASES | public.CASES).items() if "".join(sys.argv[1:]) in name}
            )
        )
