# Run the real FindPython, then state the target's ABI tags. In a cross build it leaves them empty,
# or takes them from this machine's python-config.
list(REMOVE_ITEM CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
include(Find${CMAKE_FIND_PACKAGE_NAME})
list(INSERT CMAKE_MODULE_PATH 0 "${CMAKE_CURRENT_LIST_DIR}")
set(${CMAKE_FIND_PACKAGE_NAME}_SOABI "${WHEELBENCH_SOABI}")
set(${CMAKE_FIND_PACKAGE_NAME}_SOSABI "${SKBUILD_SOSABI}")
