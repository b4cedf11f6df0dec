redoflow_layer(oracle_redo USES redoflow_model)
