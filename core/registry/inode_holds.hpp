// Once a library is detached from its file, deleting the file would free its inode for a new one,
// which the loader would then take for the old library. So the inode is held meanwhile.
#pragma once

#include <link.h>

#include "base/descriptor.hpp"

namespace opdock::detail {

/// Holds the inode of the file that was loaded as `library`.
void hold_inode(const Descriptor& file, const link_map& library);

/// Lets go of those whose libraries have left the process. A library can outlast its `dlclose`, for
/// good or while another thread has it open, so this looks at all of them.
void release_unused_inodes();

}  // namespace opdock::detail
