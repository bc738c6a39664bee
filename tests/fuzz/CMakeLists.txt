# The libFuzzer programs fuzz_arrays and fuzz_graph, which only run.sh builds. They use this build's
# plugins, and a copy of the core in which what reads files is compiled again to report coverage.
set(core ${PROJECT_SOURCE_DIR}/core)
file(GLOB readers CONFIGURE_DEPENDS ${core}/graph/*.cpp ${core}/formats/*.cpp ${core}/formats/*/*.cpp
  ${core}/io/*.cpp ${core}/tensor/nd4j_array.cpp)
add_library(opdock_traced SHARED ${readers}
  "$<FILTER:$<TARGET_OBJECTS:opdock>,EXCLUDE,/(graph/|io/|formats/|formats/[^/]*/|nd4j_array)[^/]*$>")
add_dependencies(opdock_traced opdock opdock_plugins)
target_include_directories(opdock_traced PUBLIC ${PROJECT_SOURCE_DIR}/include ${core})
target_include_directories(opdock_traced SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/core ${PROTOZERO_INCLUDE_DIR})
target_compile_options(opdock_traced PRIVATE -fsanitize=fuzzer-no-link)
target_link_libraries(opdock_traced PUBLIC fmt::fmt PRIVATE minizip z ${CMAKE_DL_LIBS})

foreach(target arrays graph)
  add_executable(fuzz_${target} ${target}.cpp)
  target_link_libraries(fuzz_${target} PRIVATE opdock_traced)
  target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
endforeach()
