# Only the library and its headers are looked for. Its own CMake package would also bring in its prefix's codecs.
find_path(INLAY_ORC_HEADERS orc/Geospatial.hh HINTS ${ORC_ROOT}/include DOC "The headers of Apache ORC 2.3 or later")
find_library(INLAY_ORC_LIBRARY orc HINTS ${ORC_ROOT}/lib)
if(NOT INLAY_ORC_HEADERS OR NOT INLAY_ORC_LIBRARY)
  message(STATUS "inlay: no connector for orc, as Apache ORC 2.3 is not found; ORC_ROOT names its prefix")
  return()
endif()

# Given as flags, since CMake would warn that the prefix hides the system's codecs. The core has loaded those already.
cmake_path(GET INLAY_ORC_LIBRARY PARENT_PATH folder)
inlay_add_connector(orc
  HEADERS ${INLAY_ORC_HEADERS}
  LIBRARIES inlay fmt::fmt -Wl,${INLAY_ORC_LIBRARY} -Wl,-rpath,${folder})
