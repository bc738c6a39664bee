#pragma once

#include <link.h>

namespace opdock::detail {

/// Swaps every page that a loaded library has from its file for an equal one in memory, so that the
/// file can be overwritten. (Truncating a file discards even the pages that a process has changed.)
/// The loader and profilers still know the library by its path. No other thread may write to the
/// library's variables meanwhile.
void detach_from_file(const link_map& library);

}  // namespace opdock::detail
