# Run the real FindPython, then state the target's ABI tags. In a cross build it leaves them empty,
# or takes them from this machine's python-config.
list(REMOVE_ITEM CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
set(_wheelbench_asks_python "")
if(POLICY CMP0190)
  cmake_policy(GET CMP0190 _wheelbench_asks_python)
endif()
if(CMAKE_CROSSCOMPILING AND NOT _wheelbench_asks_python STREQUAL "NEW")
  # It would take the interpreter for one with a GIL, and reject free-threaded headers.
  unset(${CMAKE_FIND_PACKAGE_NAME}_FIND_ABI)
  unset(${CMAKE_FIND_PACKAGE_NAME}_FIND_ABI CACHE)
endif()
include(Find${CMAKE_FIND_PACKAGE_NAME})
list(INSERT CMAKE_MODULE_PATH 0 "${CMAKE_CURRENT_LIST_DIR}")
set(${CMAKE_FIND_PACKAGE_NAME}_SOABI "${WHEELBENCH_SOABI}")
set(${CMAKE_FIND_PACKAGE_NAME}_SOSABI "${SKBUILD_SOSABI}")
if(WHEELBENCH_SOABI MATCHES "[0-9]t-")
  set(${CMAKE_FIND_PACKAGE_NAME}_FREE_THREADED ON)
endif()
