"""Writing small ONNX files. The numbers of the fields are those of onnx.proto."""

import struct

FLOAT, INT64, BOOL = 1, 7, 9


def varint(number):
    low, rest = number & 127, number >> 7
    return bytes([low | 128]) + varint(rest) if rest else bytes([low])


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode("utf-8", "surrogateescape") if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def fields(number, values):
    return b"".join(field(number, value) for value in values)


def attribute(name, value):
    """Bytes are a graph."""
    number, kind = {float: (2, 1), int: (3, 2), str: (4, 3), bytes: (6, 5)}[type(value)]
    return field(5, field(1, name) + field(number, value) + field(20, kind))


def node(op, inputs, outputs, **attributes):
    domain, _, op_type = op.rpartition(".")
    return field(1, fields(1, inputs) + fields(2, outputs) + field(4, op_type) + field(7, domain)
                 + b"".join(attribute(*each) for each in attributes.items()))


def value_info(name, kind, shape):
    sizes = fields(1, [field(1 if isinstance(size, int) else 2, size) for size in shape])
    return field(1, name) + field(2, field(1, field(1, kind) + field(2, sizes)))


def takes(name, kind=FLOAT, shape=("n",)):
    return field(11, value_info(name, kind, shape))


def gives(name, kind=FLOAT, shape=("n",)):
    return field(12, value_info(name, kind, shape))


def external(name, size, location):
    """An initialiser: a float32 vector in another file."""
    return field(5, field(1, size) + field(2, FLOAT) + field(8, name)
                 + field(13, field(1, "location") + field(2, location)) + field(14, 1))


def model(*graph, more=b""):
    opsets = fields(8, [field(1, "") + field(2, 17), field(1, "acme") + field(2, 1)])
    return field(1, 8) + field(7, b"".join(graph)) + opsets + more


def unary(op, **attributes):
    """y = op(x)."""
    return model(node(op, ["x"], ["y"], **attributes), takes("x"), gives("y"))


def loop():
    """y is x after `count` sines."""
    body = (node("Sin", ["v"], ["w"]) + node("Identity", ["on"], ["still"])
            + takes("i", INT64, ()) + takes("on", BOOL, ()) + takes("v")
            + gives("still", BOOL, ()) + gives("w"))
    return model(node("Loop", ["count", "", "x"], ["y"], body=body),
                 takes("count", INT64, ()), takes("x"), gives("y"))
