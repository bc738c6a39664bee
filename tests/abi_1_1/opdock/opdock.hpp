// The host API, and the SDK for registering ops in the program itself. include/README.md is its
// manual.
#pragma once

#include <opdock/compose.hpp>
#include <opdock/graph.hpp>
#include <opdock/io.hpp>
#include <opdock/legacy_op_mapper.hpp>
#include <opdock/plugin.hpp>
#include <opdock/registry.hpp>
#include <opdock/runtime.hpp>
#include <opdock/weights_format.hpp>
