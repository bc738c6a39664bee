"""ONNX Runtime's exceptions. Each is an opdock.Error too."""

from opdock import Error


class Fail(Error):
    """A run failed, or the model needs what opdock lacks."""


class InvalidArgument(Error):
    """The inputs or the outputs asked for do not suit the model."""


class NoSuchFile(Error):
    """The model's file does not exist."""


class InvalidProtobuf(Error):
    """The model cannot be read."""


class NotImplemented(Error):
    """Never raised."""


class InvalidGraph(Error):
    """Never raised."""


class RuntimeException(Error):
    """Never raised."""


class EPFail(Error):
    """Never raised."""
