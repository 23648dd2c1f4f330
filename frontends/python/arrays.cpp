#include <nanobind/ndarray.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "frontends/python/native.h"
#include "twinwarp/device.h"

namespace twinwarp::python {
namespace {

using internal::Elements;
using Numbers = std::vector<std::int64_t>;
using DlpackType = std::tuple<std::uint8_t, std::uint8_t, std::uint16_t>;  // Type code, bits and lanes.

View allocate(const Held<Device>& device, std::size_t item_bytes, Numbers shape) {
  Elements elements(0, item_bytes, std::move(shape));
  Memory memory = without_gil([&] { return device->allocate(elements.count * item_bytes); });
  elements.first = memory.address();
  return view_in(std::move(memory), std::move(elements));
}

View borrow(const Held<Device>& device, const View& view) {
  const std::pair<Address, Address> bounds = view.elements.bounds();
  auto* low = reinterpret_cast<std::byte*>(bounds.first);
  return view_in(without_gil([&] { return device->borrow(low, bounds.second - bounds.first).memory(); }),
                 view.elements);
}

void copy(const Held<Stream>& stream, const View& to, const View& from) {
  without_gil([&] {
    internal::copy_elements(*stream, to.end(), from.end());
    stream->synchronize();
  });
}

// The result has `__dlpack__`, and keeps `owner` alive.
nb::ndarray<nb::array_api> to_dlpack(const View& view, DlpackType type, nb::handle owner) {
  const Elements& elements = view.elements;
  const std::vector<std::size_t> shape(elements.shape.begin(), elements.shape.end());
  Numbers strides = elements.strides;
  for (std::int64_t& stride : strides) stride /= static_cast<std::int64_t>(elements.item_bytes);
  const auto [code, bits, lanes] = type;
  return {reinterpret_cast<void*>(elements.first), shape.size(),           shape.data(), owner, strides.data(),
          nb::dlpack::dtype{code, bits, lanes},    nb::device::cuda::value};
}

// The last item of the result keeps the elements alive.
std::tuple<View, DlpackType, nb::object> from_dlpack(const nb::ndarray<nb::ro>& array) {
  const Numbers shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  Numbers strides(array.stride_ptr(), array.stride_ptr() + array.ndim());
  for (std::int64_t& stride : strides) stride *= static_cast<std::int64_t>(array.itemsize());
  const nb::capsule owner(new nb::ndarray<nb::ro>(array),
                          [](void* held) noexcept { delete static_cast<nb::ndarray<nb::ro>*>(held); });
  return {View{{reinterpret_cast<Address>(array.data()), array.itemsize(), shape, strides}},
          {array.dtype().code, array.dtype().bits, array.dtype().lanes},
          owner};
}

template <auto Change, typename... Values>
View changed(const View& view, Values... values) {
  return {(view.elements.*Change)(std::move(values)...), view.memory};
}

}  // namespace

void bind_arrays(nb::module_& module) {
  module.def("is_writable_tensor", [](nb::handle tensor) {
    nb::ndarray<> writable;
    return nb::try_cast(tensor, writable, /*convert=*/false);
  });

  nb::class_<View>(module, "View")
      .def("__init__",
           [](View* self, Address first, std::size_t item_bytes, Numbers shape, Numbers strides) {
             new (self) View{{first, item_bytes, std::move(shape), std::move(strides)}};
           })
      .def_static("allocate", &allocate)
      .def_static("borrow", &borrow)
      .def_static("from_dlpack", &from_dlpack)
      .def("to_dlpack", &to_dlpack)
      .def_prop_ro("address", [](const View& view) { return view.elements.first; })
      .def_prop_ro("shape", [](const View& view) -> Numbers { return view.elements.shape; })
      .def_prop_ro("strides", [](const View& view) -> Numbers { return view.elements.strides; })
      .def("transposed", &changed<&Elements::transposed>)
      .def("reshaped", &changed<&Elements::reshaped, Numbers>)
      .def("regrouped",
           [](const View& bytes, std::size_t item_bytes) {
             return View{{bytes.elements.first, item_bytes, bytes.elements.count / item_bytes}, bytes.memory};
           })
      .def("reversed", &changed<&Elements::reversed, std::size_t>)
      .def("selected", &changed<&Elements::selected, std::int64_t, std::size_t>)
      .def("sliced", [](const View& view, std::int64_t begin, std::int64_t end, std::int64_t step, std::size_t axis) {
        return changed<&Elements::sliced>(view, Slice{begin, end, step}, axis);
      });

  module.def("copy", &copy);
}

}  // namespace twinwarp::python
