cmake_minimum_required(VERSION 3.26)
project(spoke_tokenizers LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR "MSVC has no target attributes. Use clang-cl, as with -TClangCL.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_SKIP_BUILD_RPATH ON)
set(CMAKE_BUILD_WITH_INSTALL_NAME_DIR ON)
# A C program that loads the library has no Python to find a bundled MSVCP140.dll for it.
set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreaded)

find_package(Threads REQUIRED)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
                                             ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

# These apply to the whole directory so that they reach nanobind's own library too.
if(MSVC)
  set(driver_prefix "/clang:")
  add_link_options(/Brepro)
endif()
cmake_path(GET nanobind_DIR PARENT_PATH nanobind_root)
add_compile_options(
  "${driver_prefix}-ffile-prefix-map=${PROJECT_SOURCE_DIR}=."
  "${driver_prefix}-ffile-prefix-map=${PROJECT_BINARY_DIR}=build"
  "${driver_prefix}-ffile-prefix-map=${nanobind_root}=nanobind")

option(SPOKE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(SPOKE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# The extension and the library each hold the core, so neither has to find the other when loaded.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS core/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/core/(api|mapped_file|training/[^/]*)[.]cpp$")
add_library(core OBJECT ${core_sources})
target_include_directories(core PUBLIC core)
target_link_libraries(core PUBLIC Threads::Threads)
# Most of a file's time goes to the standard headers.
set_target_properties(core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)

# Only the extension trains.
file(GLOB training_sources CONFIGURE_DEPENDS core/training/*.cpp)
add_library(training OBJECT ${training_sources})
target_include_directories(training PRIVATE core)
set_target_properties(training PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(NOT MSVC)
  target_compile_options(core PRIVATE -Wall -Wextra -Wshadow -Wno-missing-braces)
  # Its time goes to waiting for memory, so -O3 would only take longer to compile.
  target_compile_options(training PRIVATE -Wall -Wextra -Wshadow $<$<CONFIG:Release>:-O2>)
endif()

add_library(spoke_tokenizers SHARED core/api.cpp core/mapped_file.cpp)
target_include_directories(spoke_tokenizers PRIVATE include)
target_compile_definitions(spoke_tokenizers PRIVATE SPOKE_BUILDING_LIBRARY)
target_link_libraries(spoke_tokenizers PRIVATE core)
set_target_properties(spoke_tokenizers PROPERTIES INSTALL_NAME_DIR @rpath)
if(WIN32)
  # As Microsoft's tools name them, whichever compiler builds them.
  set_target_properties(spoke_tokenizers PROPERTIES PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib)
endif()

file(GLOB binding_sources CONFIGURE_DEPENDS binding/*.cpp)
# Extensions of one domain share exception translators, which fails if each has its own libc++.
nanobind_add_module(_core STABLE_ABI FREE_THREADED NB_STATIC NOMINSIZE NB_DOMAIN spoke_tokenizers
                    ${binding_sources})
set_target_properties(_core PROPERTIES UNITY_BUILD ON)
target_link_libraries(_core PRIVATE core training)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # libstdc++ marks its templates visible, whatever the visibility preset.
  foreach(target _core spoke_tokenizers)
    target_link_options(${target} PRIVATE
                        "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/${target}.map")
  endforeach()
endif()

install(TARGETS _core LIBRARY DESTINATION spoke_tokenizers)
install(TARGETS spoke_tokenizers DESTINATION spoke_tokenizers/lib)
install(DIRECTORY include DESTINATION spoke_tokenizers)
install(FILES cmake/spoke_tokenizers-config.cmake DESTINATION spoke_tokenizers/cmake)
