// NumPy's C API is used directly: a call on a few elements is mostly spent here, and the buffer
// protocol would double its time.
#include "arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <opdock/dlpack.hpp>

namespace opdock::python {
namespace {

constexpr std::pair<int, DType> numpy_types[] = {
    {NPY_FLOAT32, DType::float32}, {NPY_FLOAT64, DType::float64}, {NPY_INT64, DType::int64},
    {NPY_INT32, DType::int32},     {NPY_BOOL, DType::boolean},    {NPY_FLOAT16, DType::float16},
    {NPY_INT8, DType::int8},       {NPY_INT16, DType::int16},     {NPY_UINT8, DType::uint8},
    {NPY_UINT16, DType::uint16},   {NPY_UINT32, DType::uint32},   {NPY_UINT64, DType::uint64},
    {NPY_LONGLONG, DType::int64},  {NPY_ULONGLONG, DType::uint64}};

nb::object checked(void* object) {
  if (object == nullptr) throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(object));
}

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

DType dtype_of_descriptor(PyArray_Descr* descriptor) {
  for (const auto& [number, dtype] : numpy_types)
    if (number == descriptor->type_num) return dtype;
  // This finds the bfloat16 of ml_dtypes, and words the refusal of any other.
  return dtype_named(text_of(nb::handle(reinterpret_cast<PyObject*>(descriptor)).attr("name")));
}

int type_number(DType dtype) {
  return std::ranges::find(numpy_types, dtype, &std::pair<int, DType>::second)->first;
}

/// Nothing if the elements do not lie as the core needs them.
std::optional<Tensor> view_of_array(nb::handle object, bool may_write) {
  PyArrayObject* const array = as_array(object);
  const DType dtype = dtype_of_descriptor(PyArray_DESCR(array));
  if (!PyArray_ISALIGNED(array) || !PyArray_ISNOTSWAPPED(array)) return std::nullopt;
  const int rank = PyArray_NDIM(array);
  Shape shape(PyArray_DIMS(array), PyArray_DIMS(array) + rank);
  // An empty array counts as aligned wherever it lies.
  if (PyArray_SIZE(array) == 0) return Tensor::empty(dtype, std::move(shape));
  Shape strides(PyArray_STRIDES(array), PyArray_STRIDES(array) + rank);
  for (int64_t& stride : strides) stride /= size_of(dtype);
  void* const data = PyArray_DATA(array);
  if (may_write && PyArray_ISWRITEABLE(array))
    return Tensor::borrow(data, dtype, std::move(shape), std::move(strides), share(object));
  return Tensor::borrow(static_cast<const void*>(data), dtype, std::move(shape), std::move(strides),
                        share(object));
}

/// A capsule's new name tells its owner that the tensor has been taken over.
template <class Managed>
Managed* take(nb::handle capsule, const char* name, const char* used_name) {
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  void* const managed = PyCapsule_GetPointer(capsule.ptr(), name);
  PyCapsule_SetName(capsule.ptr(), used_name);
  return static_cast<Managed*>(managed);
}

Tensor view_by_dlpack(nb::handle object) {
  // PyTorch may keep a tensor's sign in a flag, which it then leaves out of the capsule.
  ensure(!nb::hasattr(object.type(), "is_neg") || !nb::cast<bool>(object.attr("is_neg")()),
         "its sign is not in its memory; call resolve_neg() first");
  const nb::object share_tensor = object.attr("__dlpack__");
  nb::dict newest;
  newest["max_version"] = nb::make_tuple(1, 0);
  nb::object capsule;
  try {
    capsule = call_python(share_tensor, nb::make_tuple(), newest);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  if (!capsule) capsule = call_python(share_tensor, nb::make_tuple());  // As before DLPack 1.
  if (auto* managed =
          take<DLManagedTensorVersioned>(capsule, "dltensor_versioned", "used_dltensor_versioned"))
    return from_dlpack_versioned(managed);
  auto* const managed = take<DLManagedTensor>(capsule, "dltensor", "used_dltensor");
  ensure(managed != nullptr, "its __dlpack__ gave no capsule that holds a tensor");
  return from_dlpack(managed);
}

std::optional<Tensor> view_of(nb::handle object) {
  if (PyArray_Check(object.ptr())) return view_of_array(object, true);
  if (nb::hasattr(object.type(), "__dlpack__")) return view_by_dlpack(object);
  return std::nullopt;
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

Tensor tensor_of(nb::handle object) {
  if (std::optional<Tensor> view = view_of(object)) return *std::move(view);
  const nb::object array = checked(or_wait_for_exit(
      [&] { return PyArray_FROM_OF(object.ptr(), NPY_ARRAY_ALIGNED | NPY_ARRAY_NOTSWAPPED); }));
  return view_of_array(array, false).value();
}

Tensor target_of(nb::handle object) {
  if (std::optional<Tensor> view = view_of(object)) return *std::move(view);
  if (PyArray_Check(object.ptr()))
    throw Error("it must be aligned, and in the machine's byte order");
  throw_error("expected an array, but got {}", nb::inst_name(object).c_str());
}

nb::object array_of(Tensor tensor) {
  if (tensor.dtype() == DType::bfloat16) tensor = tensor.astype(DType::float32);
  npy_intp strides[OD_MAX_RANK];
  for (int64_t axis = 0; axis < tensor.rank(); ++axis)
    strides[axis] = tensor.strides()[axis] * size_of(tensor.dtype());
  nb::object array =
      checked(PyArray_New(&PyArray_Type, static_cast<int>(tensor.rank()), tensor.shape().data(),
                          type_number(tensor.dtype()), strides, tensor.data(), 0,
                          tensor.is_writable() ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  nb::capsule owner(new Tensor(std::move(tensor)),
                    [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  if (PyArray_SetBaseObject(as_array(array), owner.release().ptr()) != 0) throw nb::python_error();
  return array;
}

DType dtype_from(nb::handle object) {
  if (nb::isinstance<nb::str>(object) && text_of(object) == name(DType::bfloat16))
    return DType::bfloat16;
  PyArray_Descr* descriptor = nullptr;
  PyArray_DescrConverter(object.ptr(), &descriptor);
  const nb::object owner = checked(descriptor);
  return dtype_of_descriptor(descriptor);
}

nb::object numpy_dtype(DType dtype) {
  if (dtype == DType::bfloat16) return str_of(name(dtype));
  return checked(PyArray_DescrFromType(type_number(dtype)));
}

nb::tuple tuple_of(const Shape& shape) { return nb::tuple(list_of(shape, std::identity())); }

}  // namespace opdock::python
