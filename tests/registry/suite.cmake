# The libraries that the suite loads.
set(sources ${CMAKE_CURRENT_LIST_DIR}/plugins)

add_library(test_helper SHARED ${sources}/helper.c)
set_target_properties(test_helper PROPERTIES
  OUTPUT_NAME helper LIBRARY_OUTPUT_DIRECTORY ${libraries})

set(adder ${sources}/adder.c)
add_test_plugin(add_one ${adder} LINK -s)
add_test_plugin(add_two ${adder} DEFINE ADDEND=2)
add_test_plugin(dependent ${adder} DEFINE CALLS_HELPER LINK test_helper)
add_test_plugin(undefined ${adder} DEFINE CALLS_HELPER LINK -Wl,-z,undefs)
add_test_plugin(pinned ${adder} LINK -Wl,-z,nodelete)
add_test_plugin(fast_math ${adder} DEFINE CHANGES_ROUNDING LINK -ffast-math m)
add_test_plugin(gives_up ${adder} DEFINE GIVES_UP)
add_test_plugin(newer_major ${adder} DEFINE ABI=2,0)
add_test_plugin(newer_minor ${adder} DEFINE ABI=1,99)
add_test_plugin(sticky ${sources}/sticky.cpp)
add_test_plugin(plain ${PROJECT_SOURCE_DIR}/examples/c_plugin/halve.c)
add_test_plugin(looks_beside ${adder} DEFINE LOOKS_BESIDE _GNU_SOURCE)
add_test_plugin(starts_thread ${adder} DEFINE LOOKS_BESIDE _GNU_SOURCE STARTS_THREAD)

# A library that ships beside its plugin, under the name of one that every glibc has.
add_library(test_namesake SHARED ${sources}/helper.c)
set_target_properties(test_namesake PROPERTIES
  OUTPUT_NAME BrokenLocale SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${libraries})
add_test_plugin(ships_own ${adder} DEFINE MAY_CALL_HELPER LINK -Wl,--no-as-needed test_namesake)

foreach(addend 1 2)
  add_library(test_twin${addend} MODULE ${sources}/twin.cpp)
  target_include_directories(test_twin${addend} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(test_twin${addend} PRIVATE -O0 -DADDEND=${addend})
  set_target_properties(test_twin${addend} PROPERTIES
    OUTPUT_NAME twin${addend} LIBRARY_OUTPUT_DIRECTORY ${libraries})
  add_dependencies(test_registry test_twin${addend})
endforeach()

# The plugin of each release's headers, by each compiler and with none of today's build settings.
foreach(compiler g++ clang++)
  find_program(OPDOCK_TEST_${compiler} NAMES ${compiler}-19 ${compiler})
  if(NOT OPDOCK_TEST_${compiler})
    continue()
  endif()
  foreach(release IN LISTS releases)
    set(frozen ${CMAKE_CURRENT_SOURCE_DIR}/abi_${release})
    file(GLOB_RECURSE frozen_files ${frozen}/*)
    set(library ${libraries}/libfrozen_${release}_${compiler}.so)
    add_custom_command(OUTPUT ${library} DEPENDS ${frozen_files}
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${OPDOCK_TEST_${compiler}} -std=c++20 -fPIC
        -fvisibility=hidden -I${frozen} -c ${frozen}/plugin.cpp -o ${library}.o
      COMMAND ${OPDOCK_TEST_${compiler}} -shared ${library}.o -o ${library})
    target_sources(test_registry PRIVATE ${library})
  endforeach()
endforeach()
