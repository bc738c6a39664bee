find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt 9 REQUIRED GLOBAL)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
# FlatBuffers' own package would name the target's compiler, which a cross build cannot run.
find_program(FLATBUFFERS_COMPILER flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
pkg_check_modules(minizip REQUIRED IMPORTED_TARGET minizip zlib)

# The headers, with the flags under which functors vectorise and every loop rounds alike.
add_library(opdock_sdk INTERFACE)
add_library(opdock::sdk ALIAS opdock_sdk)
set_target_properties(opdock_sdk PROPERTIES EXPORT_NAME sdk)
set(headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_include_directories(opdock_sdk INTERFACE ${headers})
target_compile_features(opdock_sdk INTERFACE cxx_std_20)
set(kernel_flags -fno-math-errno -fno-trapping-math -ffp-contract=off
  -ffunction-sections -fdata-sections
  -falign-loops=32) # A short loop that straddles two cache lines runs at half speed.
set(gcc_flag --param=vect-epilogues-nomask=0)
set(clang_flag -Wno-pass-failed)
target_compile_options(opdock_sdk INTERFACE $<$<NOT:$<CONFIG:Debug>>:-O3> ${kernel_flags}
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:${gcc_flag}> $<$<COMPILE_LANG_AND_ID:CXX,Clang>:${clang_flag}>)
# g++ does not flatten a function that it has cloned, which would leave loops in the baseline
# instruction set, and two of its loop passes push accumulators out of registers. The flags that
# stop this are in a specs file, because clang's tools refuse them on a command line.
set(cmake_folder
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/cmake>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib/cmake/opdock>)
target_compile_options(opdock_sdk INTERFACE
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-specs=${cmake_folder}/kernels.specs>)
include(cmake/opdock_add_plugin.cmake)

set(schema ${CMAKE_CURRENT_SOURCE_DIR}/formats/samediff/samediff.fbs)
add_custom_command(OUTPUT samediff_generated.h DEPENDS ${schema} COMMAND ${FLATBUFFERS_COMPILER} --cpp ${schema})

file(GLOB sources CONFIGURE_DEPENDS
  base/*.cpp tensor/*.cpp registry/*.cpp engine/*.cpp io/*.cpp graph/*.cpp formats/*.cpp formats/*/*.cpp)
add_library(opdock SHARED ${sources} samediff_generated.h)
add_library(opdock::opdock ALIAS opdock)
# A search path that CMake pads for rewriting has an empty entry, meaning the working directory.
set(unpadded_search_path INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
set_target_properties(opdock PROPERTIES
  SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN ${unpadded_search_path}
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(opdock PUBLIC ${headers} PRIVATE .)
target_include_directories(opdock SYSTEM
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR} ${FLATBUFFERS_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR})
target_compile_features(opdock PUBLIC cxx_std_20)
target_compile_options(opdock PRIVATE $<$<CONFIG:Release>:-Os> -fno-plt -fno-semantic-interposition
  -fno-trapping-math -ffp-contract=off -ffunction-sections -fdata-sections)
# What only loads and describes is built to be small. Planning waits for memory more than it computes,
# and so gains nothing from inlining. The rest runs in every call.
file(GLOB planning engine/*.cpp graph/plan.cpp)
list(FILTER planning EXCLUDE REGEX "engine/(arguments|editions|elements|invoke|preparing|registers)")
set(running base/mutex.cpp base/pool.cpp base/threads.cpp
  tensor/layout.cpp tensor/memory.cpp tensor/tensor.cpp
  registry/lookup.cpp registry/names.cpp registry/table.cpp
  engine/fold_driver.cpp engine/map_driver.cpp engine/op_class.cpp engine/prepared.cpp
  engine/program.cpp engine/recent_calls.cpp engine/task_driver.cpp)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  set(compact -specs=${CMAKE_CURRENT_SOURCE_DIR}/cmake/compact.specs) # As above, for clang's tools.
  set_source_files_properties(${planning} graph/executor.cpp graph/graph.cpp graph/values.cpp
    tensor/sweeps.cpp
    PROPERTIES COMPILE_OPTIONS "-O2;$<$<CXX_COMPILER_ID:GNU>:${compact}>")
  set_source_files_properties(${running} PROPERTIES COMPILE_OPTIONS "-O2;-fno-lto")
  # Their loops must vectorise.
  set_source_files_properties(engine/registers.cpp tensor/cast.cpp tensor/tile.cpp PROPERTIES
    COMPILE_OPTIONS "-O3;-fno-lto;-fno-math-errno;$<$<CXX_COMPILER_ID:GNU>:${gcc_flag}>")
endif()
target_link_libraries(opdock
  PUBLIC fmt::fmt
  PRIVATE Boost::headers PkgConfig::minizip Threads::Threads ${CMAKE_DL_LIBS})
# Its threads live as long as the process, so `dlclose` must not take their code away.
target_link_options(opdock PRIVATE LINKER:-z,nodelete)
# The standard library's templates would otherwise be exported too.
target_link_options(opdock PRIVATE LINKER:--gc-sections
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cmake/library.map")

add_subdirectory(cli)
add_subdirectory(bindings)
# It makes both a tenth smaller. clang would need another linker.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set_target_properties(opdock opdock_cli PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
  set_source_files_properties(graph/release_1_0.cpp PROPERTIES COMPILE_OPTIONS -fno-lto)
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(opdock-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS opdock opdock_sdk EXPORT opdock-targets LIBRARY DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/opdock DESTINATION include)
install(EXPORT opdock-targets NAMESPACE opdock:: DESTINATION lib/cmake/opdock)
install(FILES cmake/opdock-config.cmake cmake/opdock_add_plugin.cmake cmake/plugin.map
  cmake/kernels.specs
  ${CMAKE_CURRENT_BINARY_DIR}/opdock-config-version.cmake DESTINATION lib/cmake/opdock)

list(JOIN kernel_flags " " kernel_flags)
foreach(package opdock opdock-c opdock-sdk opdock-plugin)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${package}.pc DESTINATION lib/pkgconfig)
endforeach()
