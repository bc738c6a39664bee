"""The part of ONNX Runtime's interface that applications use to run a model.

    import sys, opdock.onnxruntime
    sys.modules["onnxruntime"] = opdock.onnxruntime   # before the application is imported
"""

# Imports are absolute throughout, since the package's modules are also loaded under that name.
from opdock.onnxruntime import capi
from opdock.onnxruntime._options import (ExecutionMode, ExecutionOrder, GraphOptimizationLevel,
                                         RunOptions, SessionOptions)
from opdock.onnxruntime._session import _PROVIDER, InferenceSession, ModelMetadata, NodeArg
from opdock.onnxruntime._values import IOBinding, OrtValue

__all__ = [
    "ExecutionMode", "ExecutionOrder", "GraphOptimizationLevel", "IOBinding", "InferenceSession",
    "ModelMetadata", "NodeArg", "OrtValue", "RunOptions", "SessionOptions", "capi",
    "disable_telemetry_events", "enable_telemetry_events", "get_all_providers",
    "get_available_providers", "get_device", "set_default_logger_severity",
    "set_default_logger_verbosity",
]

__version__ = "1.32.0"
"""The release whose interface this follows, since applications compare it."""


def get_available_providers() -> list[str]:
    return [_PROVIDER]


def get_device() -> str:
    return "CPU"


def disable_telemetry_events() -> None:
    """opdock reports nothing to anyone."""


def set_default_logger_severity(level: int) -> None:
    """opdock logs nothing."""


get_all_providers = get_available_providers
enable_telemetry_events = disable_telemetry_events
set_default_logger_verbosity = set_default_logger_severity
