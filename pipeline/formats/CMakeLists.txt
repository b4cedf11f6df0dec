redoflow_layer(formats USES redoflow_model LINKS simdjson::simdjson)
