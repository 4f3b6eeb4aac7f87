inlay_add_layer(text USES base columnar compression io LIBRARIES Iconv::Iconv)
