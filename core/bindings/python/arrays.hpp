// Tensors to and from NumPy and DLPack.
#pragma once

#include <opdock/tensor.hpp>

#include "interpreter.hpp"

namespace opdock::python {

void import_numpy();

/// A view of an array, or of an object with `__dlpack__`, which it keeps alive. What is not such
/// memory in the machine's byte order and alignment is copied, and the copy is read-only.
Tensor tensor_of(nb::handle object);

/// The same for memory that is to be written, so that a copy will not do.
Tensor target_of(nb::handle object);

/// An array over a tensor's memory. NumPy has no bfloat16, so that becomes float32.
nb::object array_of(Tensor tensor);

/// The type that `numpy.dtype` makes of an object, or "bfloat16".
DType dtype_from(nb::handle object);

/// The reverse.
nb::object numpy_dtype(DType dtype);

nb::tuple tuple_of(const Shape& shape);

}  // namespace opdock::python
