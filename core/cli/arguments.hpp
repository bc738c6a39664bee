// An op's arguments as text: the flags of `opdock exec`, which ops' samples use too.
#pragma once

#include <functional>
#include <opdock/op.hpp>
#include <span>

namespace opdock::cli {

struct ArgumentFlag {
  const char* name;
  const char* value;  ///< A placeholder for the help; null if the flag takes no value.
  const char* help;
  void (*set)(Args& args, std::string_view text);  ///< Throws UsageError.
  bool repeats = false;
};

std::span<const ArgumentFlag> argument_flags();

/// `--attr NAME=VALUE` sets an attribute to its text, since the op is not known yet. This gives
/// each the type that the op declares, and leaves one that it does not declare for the op to
/// refuse.
void parse_attributes(const OpClass& op, Args& args,
                      const std::function<Tensor(const std::string&)>& tensor_from);

/// The pieces between separators; none if the text is empty.
std::vector<std::string_view> split(std::string_view text, char separator);

/// An integer if the text is one that fits 64 bits, else a double. true and false are 1 and 0.
Scalar parse_scalar(std::string_view text);

/// "2,3" or "[2, 3]".
Shape parse_integers(std::string_view text);

/// Any 64-bit integer, since Java's seeds are signed.
uint64_t parse_seed(std::string_view text);

}  // namespace opdock::cli
