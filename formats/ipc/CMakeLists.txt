set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/arrow_generated.h
  COMMAND ${INLAY_FLATC} --cpp --scoped-enums -o ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/arrow.fbs
  DEPENDS arrow.fbs)

inlay_add_layer(ipc USES base columnar compression io metadata source GENERATED ${generated}/arrow_generated.h
                SMALL EXCEPT flatten.cpp hidden_values.cpp)
target_include_directories(inlay_ipc SYSTEM PRIVATE ${generated})
