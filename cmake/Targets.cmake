# How inlay's own targets are built. Everything is set per target, so a parent project's flags stay its own.

function(inlay_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${INLAY_WARNINGS_AS_ERRORS}>:-Werror>)
  # So that the linker can drop each function that nothing calls, and a public function can be inlined in its own file.
  target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections -fno-semantic-interposition)
  target_compile_definitions(${target} PRIVATE INLAY_VERSION="${PROJECT_VERSION}")
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    target_compile_options(${target} PRIVATE -Wshadow=local)
    # g++ 12 reports overflows and overlaps that cannot happen inside inlined std::string and std::vector code.
    target_compile_options(${target} PRIVATE -Wno-restrict -Wno-stringop-overflow -Wno-maybe-uninitialized
                                             -Wno-array-bounds)
    # In a unity build it takes every source for a header.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
  else()
    # libstdc++ 12's own std::stable_sort calls a deprecated function, and `&` on booleans is there to avoid a branch.
    target_compile_options(${target} PRIVATE -Wno-deprecated-declarations -Wno-bitwise-instead-of-logical)
  endif()
  # A RUNPATH would hide the search path of a host such as conda's Python, which then gets an older C++ library than
  # its other modules need.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  if(INLAY_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${INLAY_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=${INLAY_SANITIZE})
  endif()
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endfunction()

set(inlay_abi_version ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# For the libraries that are installed. Their idle threads run their code, so they are never unloaded.
function(inlay_configure_library target)
  inlay_configure_target(${target})
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed LINKER:-z,nodelete)
  # Leaves out what headers define and nothing calls, such as the pretty-printer of newer simdjson.
  target_link_options(${target} PRIVATE LINKER:--gc-sections)
  # The library's calls to its own public functions are direct, and need no symbol looked up when a program starts.
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  set_target_properties(${target} PROPERTIES SOVERSION ${inlay_abi_version} LINK_DEPENDS ${exports})
endfunction()

# The targets of the connectors that are built, whichever folder adds them.
set(inlay_connectors "" CACHE INTERNAL "")

# inlay_add_connector(<name> [SOURCES <file>...] [HEADERS <folder>...] [LIBRARIES <target or flag>...])
# Makes connectors/<name>, with any other SOURCES, the library inlay_<name>, which the core loads when it is needed.
function(inlay_add_connector name)
  cmake_parse_arguments(ARG "" "" "SOURCES;HEADERS;LIBRARIES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/connectors/${name}/*.cpp)
  add_library(inlay_${name} SHARED ${sources} ${ARG_SOURCES})
  inlay_configure_library(inlay_${name})
  target_include_directories(inlay_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
  target_include_directories(inlay_${name} SYSTEM PRIVATE ${ARG_HEADERS})
  target_link_libraries(inlay_${name} PRIVATE ${ARG_LIBRARIES})
  target_link_options(inlay_${name} PRIVATE LINKER:-z,now)
  # So that it fails when it is linked, and not when it is loaded. A sanitizer's symbols come from the program.
  if(NOT INLAY_SANITIZE)
    target_link_options(inlay_${name} PRIVATE LINKER:--no-undefined)
  endif()
  set(inlay_connectors ${inlay_connectors} inlay_${name} CACHE INTERNAL "")
endfunction()

# The generated headers alone, for tools that read the sources without building them.
add_custom_target(inlay_generated)

# For the sources of a layer that work once for a file or a call, where the others are optimised for speed.
function(inlay_optimise_for_size)
  if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-O[23]")
    set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)
  endif()
endfunction()

# inlay_add_layer(<name> [USES <layer>...] [LIBRARIES <target>...] [GENERATED <file>...] [SMALL [EXCEPT <file>...]])
# Makes the sources below the current folder the object library inlay_<name>, a part of libinlay. A SMALL layer works
# once for a file or a batch, and not for each value, so it is optimised for size.
function(inlay_add_layer name)
  cmake_parse_arguments(ARG "SMALL" "" "USES;LIBRARIES;GENERATED;EXCEPT" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(inlay_${name} OBJECT ${sources} ${ARG_GENERATED})
  inlay_configure_target(inlay_${name})
  if(ARG_GENERATED)
    add_custom_target(inlay_${name}_generated DEPENDS ${ARG_GENERATED})
    add_dependencies(inlay_generated inlay_${name}_generated)
    add_dependencies(inlay_${name} inlay_${name}_generated)
  endif()
  if(ARG_SMALL AND CMAKE_CXX_FLAGS_RELEASE MATCHES "-O[23]")
    target_compile_options(inlay_${name} PRIVATE $<$<CONFIG:Release>:-Os>)
    set_source_files_properties(${ARG_EXCEPT} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
  endif()
  list(TRANSFORM ARG_USES PREPEND inlay_)
  target_link_libraries(inlay_${name} PUBLIC ${ARG_USES} ${ARG_LIBRARIES})
  target_include_directories(inlay_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
  # Highway compiles a kernel file once for each instruction set by including it again.
  list(FILTER sources INCLUDE REGEX "_simd\\.cpp$")
  set_source_files_properties(${sources} ${ARG_GENERATED} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set_property(GLOBAL APPEND PROPERTY INLAY_LAYERS inlay_${name})
  set_property(GLOBAL APPEND PROPERTY INLAY_LIBRARIES ${ARG_LIBRARIES})
endfunction()
