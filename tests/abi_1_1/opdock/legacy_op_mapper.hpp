#pragma once

#include <opdock/registry.hpp>

namespace opdock {

/// ND4J's twenty lookups from an op number to its class.
///
/// The registry answers first, so downstream ops are found too. Then come the numbers that only
/// ND4J's Java side knows, which are aliases and may lead into another category. Otherwise a lookup
/// throws OpNotFound, saying whether the number is unknown, is retired, or needs a plugin.
class OPDOCK_API LegacyOpMapper {
 public:
  LegacyOpMapper() = delete;

  /// The lookup in any category. Each of the others is this one in the category that it names.
  static OpClass get_legacy_op_class_for_id(Category category, int64_t op_num,
                                            const Registry& registry = default_registry());

  static OpClass aggregate_op_class(int64_t op_num, const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::aggregate, op_num, registry);
  }
  static OpClass broadcast_op_class(int64_t op_num, const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::broadcast, op_num, registry);
  }
  static OpClass transform_same_op_class(int64_t op_num,
                                         const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::transform_same, op_num, registry);
  }
  static OpClass transform_strict_op_class(int64_t op_num,
                                           const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::transform_strict, op_num, registry);
  }
  static OpClass transform_bool_op_class(int64_t op_num,
                                         const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::transform_bool, op_num, registry);
  }
  static OpClass transform_any_op_class(int64_t op_num,
                                        const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::transform_any, op_num, registry);
  }
  static OpClass transform_floating_op_class(int64_t op_num,
                                             const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::transform_float, op_num, registry);
  }
  static OpClass scalar_op_class(int64_t op_num, const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::scalar, op_num, registry);
  }
  static OpClass scalar_bool_op_class(int64_t op_num,
                                      const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::scalar_bool, op_num, registry);
  }
  static OpClass pairwise_op_class(int64_t op_num, const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::pairwise, op_num, registry);
  }
  static OpClass pairwise_bool_op_class(int64_t op_num,
                                        const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::pairwise_bool, op_num, registry);
  }
  static OpClass reduce3_op_class(int64_t op_num, const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::reduce3, op_num, registry);
  }
  static OpClass reduce_float_op_class(int64_t op_num,
                                       const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::reduce_float, op_num, registry);
  }
  static OpClass reduce_same_op_class(int64_t op_num,
                                      const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::reduce_same, op_num, registry);
  }
  static OpClass reduce_long_op_class(int64_t op_num,
                                      const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::reduce_long, op_num, registry);
  }
  static OpClass reduce_bool_op_class(int64_t op_num,
                                      const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::reduce_bool, op_num, registry);
  }
  static OpClass index_reduce_class(int64_t op_num, const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::index_reduce, op_num, registry);
  }
  static OpClass variance_op_class(int64_t op_num, const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::summary_stats, op_num, registry);
  }
  static OpClass random_op_class(int64_t op_num, const Registry& registry = default_registry()) {
    return get_legacy_op_class_for_id(Category::random, op_num, registry);
  }
};

namespace detail {

/// How the front ends find an op: as `Registry::at`, but "category/number" goes through the mapper.
OPDOCK_API OpClass op_named(std::string_view op);

}  // namespace detail
}  // namespace opdock
