#!/usr/bin/env python3
"""Times the digits model in several processes at once, with the default threads and with one.

The processes share two cores. Each repeats the model for two seconds, and the figure is the mean
time of a run, since the best one would hide the waits.
"""

import os
import statistics
import subprocess

import measure

DIGITS = measure.ROOT / "examples/digits"


def mean_seconds(program: str, processes: int, images: int, settings: dict[str, str]) -> float:
    inherited = {name: value for name, value in os.environ.items() if "THREADS" not in name}
    running = [subprocess.Popen([program, DIGITS, str(images)], env=inherited | settings,
                                stdout=subprocess.PIPE, text=True) for _ in range(processes)]
    return statistics.mean(float(process.communicate()[0]) for process in running)


def main() -> None:
    args = measure.options(__doc__).parse_args()
    program = str(args.opdock.with_name("bench_repeat"))
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    rows = []
    print("images processes  default, us  1 thread, us  ratio")
    for images in (1, 16, 360):
        for processes in (1, 2, 3, 4):
            default = mean_seconds(program, processes, images, {})
            single = mean_seconds(program, processes, images, {"OPDOCK_THREADS": "1"})
            print(f"{images:6} {processes:9} {default * 1e6:12.1f} {single * 1e6:13.1f} "
                  f"{default / single:6.2f}", flush=True)
            rows.append({"images": images, "processes": processes, "seconds": default,
                         "one_thread_seconds": single})
    measure.save(args.json, [], rows=rows)


if __name__ == "__main__":
    main()
