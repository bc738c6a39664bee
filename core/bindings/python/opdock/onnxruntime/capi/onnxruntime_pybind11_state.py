"""Where applications import ONNX Runtime's exceptions from."""

from opdock.onnxruntime._errors import (EPFail, Fail, InvalidArgument, InvalidGraph,
                                        InvalidProtobuf, NoSuchFile, NotImplemented,
                                        RuntimeException)

__all__ = ["EPFail", "Fail", "InvalidArgument", "InvalidGraph", "InvalidProtobuf", "NoSuchFile",
           "NotImplemented", "RuntimeException"]
