# What inlay is built with. All of it comes from the system; nothing is downloaded.

# On recent processors, ISA-L's CRC-32 is four times as fast as that of Debian 12's libdeflate.
find_package(PkgConfig REQUIRED)
pkg_check_modules(inlay_isal QUIET libisal)
option(INLAY_USE_ISAL "Compute checksums with ISA-L, by default if it is found" ${inlay_isal_FOUND})

include(${CMAKE_CURRENT_LIST_DIR}/Libraries.cmake)

find_program(INLAY_THRIFT_COMPILER thrift REQUIRED)
find_program(INLAY_FLATC flatc REQUIRED)

# Libraries used through their headers alone.
foreach(header date/date.h fast_float/fast_float.h flatbuffers/flatbuffers.h thrift/Thrift.h xxhash.h)
  string(MAKE_C_IDENTIFIER "INLAY_INCLUDE_${header}" folder)
  find_path(${folder} ${header} REQUIRED)
  list(APPEND inlay_system_includes ${${folder}})
endforeach()
