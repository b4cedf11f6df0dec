// redoflow._native, which only the package itself uses. Its types are in _native.pyi.
#include <nanobind/nanobind.h>

#include <stdexcept>

#include "tools/bindings/python/native/objects.hpp"
#include "tools/bindings/python/native/run.hpp"

namespace redoflow::python {
namespace {

void translate_exception(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const std::invalid_argument& error) {
    PyErr_SetObject(PyExc_ValueError, message_object(error.what()).ptr());
  } catch (const std::runtime_error& error) {
    const nb::object type = nb::module_::import_("redoflow._events").attr("DataError");
    PyErr_SetObject(type.ptr(), message_object(error.what()).ptr());
  }
}

void define(nb::module_& native) {
  nb::set_leak_warnings(false);  // An Arrow reader or a daemon thread may hold a run when Python exits.
  nb::register_exception_translator(translate_exception);

  nb::class_<columnar::batch>(native, "Columns")
      .def_static("empty", [] { return columnar::batch_builder(relation{}).finish(); })
      .def("__len__", [](const columnar::batch& self) { return self.columns->length(); })
      .def("has_same_type",
           [](const columnar::batch& self, const columnar::batch& other) {
             return self.columns->has_same_type(*other.columns);
           })
      .def("schema_capsule", schema_capsule)
      .def("array_capsule", array_capsule);
  native.def("stream_capsule", stream_capsule);

  nb::class_<run>(native, "Run")
      .def(nb::init<const nb::dict&>())
      .def("next_event", &run::next_event)
      .def("next_batch", &run::next_batch)
      .def("close", &run::close)
      .def("ledger", &run::ledger);
}

}  // namespace
}  // namespace redoflow::python

NB_MODULE(_native, native) { redoflow::python::define(native); }
