// Serving programs that were compiled with the Args or the RunOptions of another release.
#pragma once

#include <memory>
#include <opdock/message.hpp>
#include <opdock/op.hpp>

namespace opdock::detail {

/// Copies the members that an earlier edition has. The rest, which lie beyond its end, get
/// defaults. The form for RunOptions is in graph/editions.hpp.
template <class Options>
Options upgraded(const Options& earlier, int edition);

template <>
Args upgraded(const Args& earlier, int edition);

/// A caller's options, with all of today's members.
template <class Options>
class Current {
 public:
  explicit Current(AnyEdition given) : options_(static_cast<const Options*>(given.options)) {
    if (given.edition != options_edition) [[unlikely]]
      upgrade(given.edition);
  }

  const Options& operator*() const { return *options_; }

 private:
  [[gnu::noinline]] void upgrade(int edition) {
    ensure(edition < options_edition,
           "the program was compiled for a later opdock than this library; install that one");
    copy_ = std::make_unique<Options>(upgraded(*options_, edition));
    options_ = copy_.get();
  }

  const Options* options_;
  std::unique_ptr<const Options> copy_;
};

}  // namespace opdock::detail
