# OpenSSL's AES. It calls nothing of the core, so it also serves a static core and the tests.

pkg_check_modules(inlay_crypto_client QUIET IMPORTED_TARGET libcrypto>=3)
if(NOT inlay_crypto_client_FOUND)
  message(STATUS "inlay: no encryption, as pkg-config does not find libcrypto>=3")
  return()
endif()

inlay_add_connector(crypto LIBRARIES PkgConfig::inlay_crypto_client)
add_dependencies(inlay inlay_crypto)
add_dependencies(inlay_internal inlay_crypto)
target_link_options(inlay_internal INTERFACE LINKER:-rpath,$<TARGET_FILE_DIR:inlay_crypto>)
