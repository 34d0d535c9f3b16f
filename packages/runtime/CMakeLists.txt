cmake_minimum_required(VERSION 3.26)
project(spoke_runtime LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR "The kernels need target attributes. Use clang-cl, as with -TClangCL.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_BUILD_WITH_INSTALL_NAME_DIR ON)
# A C program that loads the library has no Python to find a bundled MSVCP140.dll for it.
set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreaded)

find_package(Threads REQUIRED)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
                                             ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

if(MSVC)
  set(driver "/clang:")
  add_link_options(/Brepro)
endif()
cmake_path(GET nanobind_DIR PARENT_PATH nanobind_root)
foreach(mapping "${PROJECT_SOURCE_DIR}=." "${PROJECT_BINARY_DIR}=build" "${nanobind_root}=nanobind")
  add_compile_options("${driver}-ffile-prefix-map=${mapping}")
endforeach()

option(SPOKE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
if(SPOKE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp)
file(GLOB kernel_sources CONFIGURE_DEPENDS core/kernels/*.cpp)
add_library(spoke_runtime SHARED ${core_sources} ${kernel_sources})
target_include_directories(spoke_runtime PUBLIC include)
target_compile_definitions(spoke_runtime PRIVATE SPOKE_BUILDING_RUNTIME)
target_link_libraries(spoke_runtime PRIVATE Threads::Threads)
# A compiler that fuses multiplies and adds where it likes would round differently for each batch.
target_compile_options(spoke_runtime PRIVATE ${driver}-ffp-contract=off)
set_target_properties(spoke_runtime PROPERTIES INSTALL_NAME_DIR @rpath UNITY_BUILD ON
                                               UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(${kernel_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(WIN32)
  set_target_properties(spoke_runtime PROPERTIES PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib)
endif()

# The library is beside the extension, the one folder that Windows searches with no help.
# Extensions of one domain share exception translators, which fails if each has its own libc++.
nanobind_add_module(_core STABLE_ABI FREE_THREADED NB_STATIC NB_DOMAIN spoke_runtime
                    binding/module.cpp)
target_link_libraries(_core PRIVATE spoke_runtime)
if(APPLE)
  set_target_properties(_core PROPERTIES INSTALL_RPATH @loader_path)
elseif(NOT WIN32)
  set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN)
  foreach(target _core spoke_runtime)
    target_link_options(${target} PRIVATE
                        "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/${target}.map")
  endforeach()
endif()

install(TARGETS _core LIBRARY DESTINATION spoke_runtime)
install(TARGETS spoke_runtime DESTINATION spoke_runtime)
install(DIRECTORY include DESTINATION spoke_runtime)
install(FILES cmake/spoke_runtime-config.cmake DESTINATION spoke_runtime/cmake)
