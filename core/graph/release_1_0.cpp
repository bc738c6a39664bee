// The methods of release 1.0 that took Args or RunOptions with no edition, under the names that
// programs were linked to. The first parameter of each is `this`.
#include "graph/editions.hpp"

namespace opdock::detail::release_1_0 {

constexpr int first_edition = 0;

#define NAMED_TENSORS                                                                   \
  "RKSt3mapINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEENS_6TensorESt4lessIS7_" \
  "ESaISt4pairIKS7_S8_EEE"

OPDOCK_API PreparedOp prepare(const OpClass&, Tensors, const Args&) __asm__(
    "_ZNK6opdock7OpClass7prepareENS_7TensorsERKNS_4ArgsE");
OPDOCK_API std::vector<Tensor> run(const OpClass&, Tensors, const Args&) __asm__(
    "_ZNK6opdock7OpClass3runENS_7TensorsERKNS_4ArgsE");
OPDOCK_API void run_into(const OpClass&, Tensors, Tensors, const Args&) __asm__(
    "_ZNK6opdock7OpClass8run_intoENS_7TensorsES1_RKNS_4ArgsE");
OPDOCK_API NamedTensors run(const Graph&, const NamedTensors&,
                            const RunOptions&) __asm__("_ZNK6opdock5Graph3runE" NAMED_TENSORS
                                                       "RKNS_10RunOptionsE");
OPDOCK_API void run_into(const Graph&, const NamedTensors&, const NamedTensors&,
                         const RunOptions&) __asm__("_ZNK6opdock5Graph8run_intoE" NAMED_TENSORS
                                                    "SH_RKNS_10RunOptionsE");

/// Release 1.0 exported these classes' vtables. Link-time optimisation would hide them, so this
/// file is built without it.
[[gnu::used]] static void throw_either(bool is_not_found) {
  if (is_not_found) throw OpNotFound("");
  throw Error("");
}

PreparedOp prepare(const OpClass& op, Tensors inputs, const Args& args) {
  return op.prepare(inputs, upgraded(args, first_edition));
}

std::vector<Tensor> run(const OpClass& op, Tensors inputs, const Args& args) {
  return op.run(inputs, upgraded(args, first_edition));
}

void run_into(const OpClass& op, Tensors inputs, Tensors outputs, const Args& args) {
  op.run_into(inputs, outputs, upgraded(args, first_edition));
}

NamedTensors run(const Graph& graph, const NamedTensors& inputs, const RunOptions& options) {
  return graph.run(inputs, upgraded(options, first_edition));
}

void run_into(const Graph& graph, const NamedTensors& inputs, const NamedTensors& outputs,
              const RunOptions& options) {
  graph.run_into(inputs, outputs, upgraded(options, first_edition));
}

}  // namespace opdock::detail::release_1_0
