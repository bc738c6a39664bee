#include "module.hpp"

#include <opdock/runtime.hpp>

#include "arrays.hpp"

using namespace opdock::python;

NB_MODULE(_core, module) {
  // The registry holds Python's ops, and whatever they refer to, until the process ends.
  nb::set_leak_warnings(false);
  import_numpy();
  define_errors(module);
  define_ops(module);
  define_definitions(module);
  define_tracing(module);
  define_graphs(module);
  module.attr("__version__") = OPDOCK_VERSION;
  module.def("threads", opdock::threads, "The most threads that one op uses.");
  module.def("set_threads", opdock::set_threads, nb::arg("count"),
             "Sets the most threads that one op uses, from 1 to 1024.");
}
