"""Read tables as people save or type them: text files, Excel workbooks and DataFrames."""

from abm.files.reading.cells import fold, is_number, to_numbers, to_values
from abm.files.reading.input_file import InputFile
from abm.files.reading.table import Table, read_table

__all__ = ["InputFile", "Table", "fold", "is_number", "read_table", "to_numbers", "to_values"]
