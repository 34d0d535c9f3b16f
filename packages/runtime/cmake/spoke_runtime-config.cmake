# find_package(spoke_runtime) gives the target spoke::runtime. Its C++ header needs C++20.
if(NOT TARGET spoke::runtime)
  get_filename_component(_spoke_folder "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
  file(GLOB _spoke_library "${_spoke_folder}/*spoke_runtime${CMAKE_SHARED_LIBRARY_SUFFIX}")
  add_library(spoke::runtime SHARED IMPORTED)
  set_target_properties(
    spoke::runtime
    PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_spoke_folder}/include"
               IMPORTED_LOCATION "${_spoke_library}"
               IMPORTED_IMPLIB "${_spoke_folder}/spoke_runtime.lib")
  unset(_spoke_folder)
  unset(_spoke_library)
endif()
