# The toolchain for Debian's cross compiler. tests/arm64.sh unpacks the target's libraries into the
# sysroot; those that are only headers are the host's.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)

cmake_path(SET sysroot NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/arm64/sysroot)
set(CMAKE_PREFIX_PATH ${sysroot}/usr)
set(ENV{PKG_CONFIG_LIBDIR} ${sysroot}/usr/lib/aarch64-linux-gnu/pkgconfig)

# For the plugins of the frozen headers.
set(OPDOCK_TEST_g++ ${CMAKE_CXX_COMPILER})
set(OPDOCK_TEST_clang++ clang++-19 --target=aarch64-linux-gnu)
