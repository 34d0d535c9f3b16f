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
set(CMAKE_SKIP_RPATH ON)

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

add_library(
  spoke_tokenizers STATIC
  core/added_tokens.cpp
  core/api.cpp
  core/batch.cpp
  core/bpe/merge_table.cpp
  core/bpe/merger.cpp
  core/bpe/model.cpp
  core/bpe/word_cache.cpp
  core/bpe/word_encoder.cpp
  core/buffer.cpp
  core/encoder.cpp
  core/encoder_pool.cpp
  core/isa.cpp
  core/split/avx2.cpp
  core/split/avx512.cpp
  core/split/neon.cpp
  core/split/scalar.cpp
  core/split/splitter.cpp
  core/tokenizer.cpp
  core/unicode.cpp
  core/vocabulary.cpp)
target_include_directories(spoke_tokenizers PUBLIC include PRIVATE core)
target_link_libraries(spoke_tokenizers PRIVATE Threads::Threads)
if(NOT MSVC)
  target_compile_options(spoke_tokenizers PRIVATE -Wall -Wextra -Wshadow)
endif()

nanobind_add_module(_core STABLE_ABI NB_STATIC NOMINSIZE binding/module.cpp)
target_link_libraries(_core PRIVATE spoke_tokenizers)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # libstdc++ marks its templates visible, whatever the visibility preset.
  target_link_options(_core PRIVATE
                      "LINKER:--version-script=${PROJECT_SOURCE_DIR}/binding/exports.map")
endif()

install(TARGETS _core LIBRARY DESTINATION spoke_tokenizers)
