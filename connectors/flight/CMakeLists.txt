# A host such as Python may hold another gRPC and another Protocol Buffers runtime. The dynamic linker merges their
# template statics with those of any shared copy, however it is loaded. So gRPC is linked in and hidden, and messages
# are coded by protozero, which is only headers.
pkg_check_modules(inlay_grpc QUIET grpc)
find_path(INLAY_PROTOZERO_HEADERS protozero/pbf_reader.hpp)
find_library(INLAY_GRPC_ARCHIVE libgrpc.a HINTS ${inlay_grpc_LIBDIR})
if(NOT inlay_grpc_FOUND OR NOT INLAY_GRPC_ARCHIVE OR NOT INLAY_PROTOZERO_HEADERS)
  message(STATUS "inlay: no connector for flight, as gRPC's static library or protozero is not found")
  return()
endif()
set(grpc_libraries ${inlay_grpc_LDFLAGS})
list(TRANSFORM grpc_libraries REPLACE "^-l(grpc|gpr|upb|address_sorting)$" "-l:lib\\1.a")

# Each message of the protocol file becomes a namespace, with a constant for each number in it.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS flight.proto)
file(STRINGS flight.proto lines REGEX "^message .* {$| = [0-9]+;")
foreach(line IN LISTS lines)
  if(line MATCHES "^message ([A-Za-z]+)")
    set(message ${CMAKE_MATCH_1})
  elseif(line MATCHES "([A-Za-z_]+ = [0-9]+);")
    string(APPEND numbers "namespace inlay::flight::proto::${message} { constexpr unsigned ${CMAKE_MATCH_1}; }\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT generated/flight_proto.h CONTENT "#pragma once\n${numbers}")

inlay_add_connector(flight
  SOURCES ../database/server_address.cpp
  HEADERS ${CMAKE_CURRENT_BINARY_DIR}/generated ${inlay_grpc_INCLUDE_DIRS} ${INLAY_PROTOZERO_HEADERS}
  LIBRARIES inlay fmt::fmt simdjson::simdjson Threads::Threads ${grpc_libraries})
# Nothing here works on single values.
target_compile_options(inlay_flight PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
set_target_properties(inlay_flight PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
