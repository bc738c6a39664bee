#pragma once

namespace opdock::detail {

/// Swaps every page that a loaded library has from its file for an equal one in memory, so that the
/// file can be overwritten. (Truncating a file discards even the pages that a process has changed.)
/// The loader and profilers still know the library by its path. `handle` is `dlopen`'s. No other
/// thread may write to the library's variables meanwhile.
void detach_from_file(void* handle);

}  // namespace opdock::detail
