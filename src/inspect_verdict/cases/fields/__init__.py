"""Reading each field of a case from the cells of a row."""
