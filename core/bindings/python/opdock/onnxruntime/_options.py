"""Settings. Those that tune ONNX Runtime's own workings are kept, and have no effect."""

import enum

from opdock import _core


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


class SessionOptions:
    """opdock heeds `intra_op_num_threads`, and runs node by node for ORT_DISABLE_ALL."""

    def __init__(self) -> None:
        self.intra_op_num_threads = 0
        self.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_ALL
        self.inter_op_num_threads = 0
        self.execution_mode = ExecutionMode.ORT_SEQUENTIAL
        self.execution_order = ExecutionOrder.DEFAULT
        self.enable_cpu_mem_arena = self.enable_mem_pattern = self.enable_mem_reuse = True
        self.enable_profiling = self.use_deterministic_compute = False
        self.log_severity_level, self.log_verbosity_level = -1, 0
        self.logid = self.optimized_model_filepath = self.profile_file_prefix = ""
        self._entries: dict[str, str] = {}

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        if key not in self._entries:
            raise RuntimeError(f"the options have no entry {key!r}")
        return self._entries[key]

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        """A hint that opdock does not need, since it plans for the shapes that it is given."""

    add_free_dimension_override_by_denotation = add_free_dimension_override_by_name


class RunOptions:
    """Setting `terminate`, from any thread, ends the runs that have these options."""

    def __init__(self) -> None:
        self.log_severity_level, self.log_verbosity_level = -1, 0
        self.logid = ""
        self.only_execute_path_to_fetches = False
        self._stop = _core.StopSource()
        self._terminate = False

    @property
    def terminate(self) -> bool:
        return self._terminate

    @terminate.setter
    def terminate(self, value: bool) -> None:
        if value:
            self._stop.stop()
        elif self._terminate:
            self._stop = _core.StopSource()
        self._terminate = value

    def add_run_config_entry(self, key: str, value: str) -> None:
        """None has an effect."""
