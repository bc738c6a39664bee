// The plugin SDK. It is header-only: a plugin links nothing. plugins/README.md is its tutorial.
#pragma once

#include <opdock/sdk/math.hpp>
#include <opdock/sdk/ops.hpp>
