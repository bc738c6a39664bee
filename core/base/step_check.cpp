#include "base/step_check.hpp"

#include <opdock/runtime.hpp>

void opdock::detail::set_step_check(void (*check)()) { step_check = check; }
