include("${CMAKE_CURRENT_LIST_DIR}/python_for_target.cmake")
