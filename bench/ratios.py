"""Print every comparison of the suite as a ratio measured in one run: `python -m bench.ratios [WORD]`."""

import sys

from threadpoolctl import threadpool_limits

from bench import kernels, public, startup
from bench.comparison import best_seconds, prepared


def main(word=""):
    print(f"{'':52}{'fastsnake':>14}{'other':>14}{'speed-up':>10}")
    for name, make in (kernels.CASES | public.CASES).items():
        if word in name:
            ours, theirs = best_seconds(prepared(make))
            print(f"{name:52}{ours * 1e6:11.1f} us{theirs * 1e6:11.1f} us{theirs / ours:10.2f}", flush=True)
    if word:
        return
    print("extra memory:", {size: round(public.track_extra_memory(size), 2) for size in public.SIZES})
    print(f"Dice on the U: {public.track_dice_on_the_u():.3f}")
    print("Dice on outlines:", {damage: round(public.track_dice_on_outlines(damage), 3) for damage in public.DAMAGE})
    for script, (first, *warm) in startup.Startup().setup_cache().items():
        print(f"{script}: first ever process {first:.1f} s, warm process {min(warm):.3f} s")
    print(f"longest wait for a signal: {startup.track_longest_wait_for_a_signal() * 1e3:.0f} ms")


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
