find_package(CLI11 2 REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(opdock_cli ${sources})
set_target_properties(opdock_cli PROPERTIES OUTPUT_NAME opdock
  INSTALL_RPATH $ORIGIN/../lib ${unpadded_search_path})
target_include_directories(opdock_cli PRIVATE ..)
target_compile_definitions(opdock_cli PRIVATE OPDOCK_VERSION="${PROJECT_VERSION}")
set_property(SOURCE bundle.cpp PROPERTY COMPILE_DEFINITIONS
  OPDOCK_LIBRARY="$<TARGET_SONAME_FILE_NAME:opdock>")
# The library does the work, so the command is built to be small and quick to compile.
target_compile_options(opdock_cli PRIVATE $<$<CONFIG:Release>:-Os> -ffunction-sections)
target_link_options(opdock_cli PRIVATE LINKER:--gc-sections)
target_link_libraries(opdock_cli
  PRIVATE opdock::opdock CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
install(TARGETS opdock_cli RUNTIME DESTINATION bin)
