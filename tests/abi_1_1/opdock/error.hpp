#pragma once

#include <opdock/types.hpp>
#include <stdexcept>

namespace opdock {

/// Any failure of the library. The message names the cause and the values received.
class OPDOCK_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A lookup that found no op.
class OPDOCK_API OpNotFound : public Error {
 public:
  using Error::Error;
};

/// A run that its stop token or its deadline ended.
class OPDOCK_API Stopped : public Error {
 public:
  using Error::Error;
};

}  // namespace opdock
