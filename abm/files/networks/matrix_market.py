"""Matrix Market files, in the coordinate or the array layout."""

import io
import re

import pandas as pd
from scipy import sparse

from abm.files.networks.parsed import ParsedNetwork, check_promised_nodes
from abm.files.reading import InputFile


def read_matrix_market(file: InputFile) -> ParsedNetwork:
    """Read a square matrix with SciPy. Nodes are numbered from 1."""
    from scipy.io import mminfo, mmread

    # SciPy wants an exact banner, and reads 1,5 as 1, 2.5 as the integer 2, and 3x as 3.
    banner, _, body = file.read_text().lstrip().partition("\n")
    banner = banner.lower().partition("market")[2].replace("integer", "real")
    body = re.sub("%.*", "", body).replace(",", ".")
    if bad := re.search(r"[^-+.\deE\s]", body):
        line = 2 + body.count("\n", 0, bad.start())
        raise file.error(f'expected numbers, not "{bad[0]}"', line)
    data = f"%%MatrixMarket{banner}\n{body}\n".encode()
    try:
        rows, columns, entries, _, field, symmetry = mminfo(io.BytesIO(data))
        if rows != columns or field == "complex" or symmetry == "skew-symmetric":
            raise ValueError("a network's matrix is square, and neither complex nor skew-symmetric")
        if entries > 2 * file.size:
            raise ValueError("promises more entries than the file has room for")
        matrix = sparse.coo_array(mmread(io.BytesIO(data), spmatrix=False))
    except (ValueError, OverflowError) as problem:  # SciPy's messages name the line
        raise file.error(str(problem).replace("Line", "line")) from None
    check_promised_nodes(rows, file)
    nodes, tie = pd.DataFrame(index=pd.RangeIndex(1, rows + 1)), matrix.data != 0
    edges = pd.DataFrame({} if field == "pattern" else {"weight": matrix.data[tie]})
    source, target = matrix.row[tie], matrix.col[tie]
    parsed = ParsedNetwork(file, "Matrix Market", nodes, source, target, edges, is_matrix=True)
    parsed.may_hold_codes = True
    parsed.notes = {} if field == "pattern" else {"weights": "the entries"}
    return parsed
