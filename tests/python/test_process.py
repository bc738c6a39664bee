"""The GIL, signals, forks and exit. A test that fails here may hang until its timeout."""

import pytest


def test_the_gil_is_released_in_a_run(in_new_process):
    assert in_new_process("""
        import threading, opdock.onnxruntime as ort
        options = ort.RunOptions()
        sys.setswitchinterval(1000)  # The thread gets the GIL only when it is released.
        may_stop = threading.Event()
        stop = lambda: may_stop.wait() and setattr(options, "terminate", True)
        threading.Thread(target=stop).start()
        session = ort.InferenceSession(sketch.loop())
        feed = {"count": np.array(2 ** 62), "x": np.float32([1])}
        may_stop.set()
        try:
            session.run(None, feed, options)
        except opdock.Error as error:
            print(error)
        """) == "the run was stopped"


@pytest.mark.parametrize("endless", [
    "graph.run({'count': 2 ** 62, 'x': [1]})",
    "many_steps(np.broadcast_to(np.float32(1), (1 << 28,)))",
])
def test_ctrl_c_stops_a_run_and_other_signals_do_not(in_new_process, endless):
    assert in_new_process(f"""
        import signal
        graph = opdock.Graph.load(sketch.loop())
        many_steps = opdock.compose(lambda x: [np.sin(x + i).sum() for i in range(5000)])
        ticks = []

        def tick(number, frame):
            if frame.f_code.co_name in ("run", "__call__"):
                ticks.append(number)
            if len(ticks) == 3:
                signal.setitimer(signal.ITIMER_REAL, 0)
                signal.raise_signal(signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGALRM, tick)
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        try:
            {endless}
        except KeyboardInterrupt:
            print(len(ticks), graph.run(dict(count=0, x=[1]))["y"])
        """) == "3 [1.]"


def test_endless_callbacks_do_not_overflow_the_stack(in_new_process):
    assert in_new_process("""
        sys.setrecursionlimit(10 ** 6)
        again = opdock.compose(lambda x: opdock.callback(again, x))
        try:
            again([1.0])
        except (opdock.Error, RecursionError) as error:  # Some versions of Python have a limit too.
            print(isinstance(error, RecursionError) or "KiB of stack" in str(error))
        """) == "True"


def test_a_forked_child_runs_graphs_while_the_parent_s_threads_do(in_new_process, digits):
    assert in_new_process("""
        import os, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        opdock.set_threads(2)
        graph = opdock.Graph.load(sys.argv[1] + "/model.onnx")
        feed = {"images": np.load(sys.argv[1] + "/images.npy")}
        want, done = graph.run(feed)["digits"], threading.Event()

        def keep_busy():
            while not done.is_set():
                graph.run(feed)

        threading.Thread(target=keep_busy).start()
        statuses = set()
        for _ in range(20):
            if (child := os.fork()) == 0:
                os._exit(int((graph.run(feed)["digits"] != want).any()))
            statuses.add(os.waitpid(child, 0)[1])
        done.set()
        print(statuses)
        """, digits) == "{0}"


@pytest.mark.parametrize("work", [
    "tanh(x)", "opdock.compose(lambda v: v + 1)(x)", "called_back(x)", "graph.run(endless)",
    "tanh(np.ones(100_000, '>f8'))", "with contextlib.suppress(Slow): failing(x)",
])
def test_daemon_threads_do_not_spoil_the_exit(in_new_process, work):
    assert in_new_process(f"""
        import contextlib, threading, time
        tanh, x = opdock.op("tanh"), np.ones(1000)
        called_back = opdock.compose(lambda v: opdock.callback(lambda a: time.sleep(0) or a, v))
        graph, endless = opdock.Graph.load(sketch.loop()), dict(count=2 ** 62, x=[1])

        class Slow(Exception):
            def __str__(self):
                return time.sleep(0.001) or ""

        @opdock.compose
        def failing(v):
            raise Slow

        def repeat():
            while True:
                {work}

        for _ in range(4):
            threading.Thread(target=repeat, daemon=True).start()
        time.sleep(0.05)
        print("done")
        """) == "done"
