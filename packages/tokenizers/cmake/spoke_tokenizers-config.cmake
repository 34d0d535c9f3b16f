# find_package(spoke_tokenizers) gives the target spoke::tokenizers. Its C++ header needs C++20.
if(TARGET spoke::tokenizers)
  return()
endif()

get_filename_component(_spoke_root "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)
add_library(spoke::tokenizers SHARED IMPORTED)
set_property(TARGET spoke::tokenizers PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${_spoke_root}/include")
if(WIN32)
  set_target_properties(
    spoke::tokenizers PROPERTIES IMPORTED_LOCATION "${_spoke_root}/lib/spoke_tokenizers.dll"
                                 IMPORTED_IMPLIB "${_spoke_root}/lib/spoke_tokenizers.lib")
else()
  set_property(TARGET spoke::tokenizers PROPERTY IMPORTED_LOCATION
               "${_spoke_root}/lib/libspoke_tokenizers${CMAKE_SHARED_LIBRARY_SUFFIX}")
endif()
unset(_spoke_root)
