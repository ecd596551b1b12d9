"""Any mix of columns goes from table to encoding to model file to prediction, and comes out the same."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from galaxy_fnn.io.reading import TableFile
from galaxy_fnn.options.tools import SplitOptions

ROW_COUNT = 24
CELLS = [
    st.floats(-1e12, 1e12),
    st.integers(-5, 5),
    st.sampled_from(["yes", "no"]),
    st.sampled_from(["red", "Dark, blue", 'say "a"', "βeta"]),
    st.dates(pd.Timestamp("1900-01-01").date(), pd.Timestamp("2100-01-01").date()),
]
COLUMN = st.sampled_from(CELLS).flatmap(lambda cell: st.lists(cell | st.none(), min_size=ROW_COUNT, max_size=ROW_COUNT))
TARGETS = st.sampled_from(
    [np.linspace(-3, 1e4, ROW_COUNT), ["p", "q"] * 12, ["p", "q", "r"] * 8, ["p", "q", "p|q"] * 8]
)


@pytest.mark.slow
@settings(max_examples=15)
@given(st.lists(COLUMN, min_size=1, max_size=4), TARGETS, st.sampled_from(",;\t"), st.permutations(range(ROW_COUNT)))
def test_the_stored_model_predicts_each_row_as_training_did(shared_fnn, columns, target, separator, order):
    table = pd.DataFrame({f"c{n}x": pd.Series(cells, dtype=object) for n, cells in enumerate(columns)})
    table = table.assign(id=[f"r{row}" for row in range(ROW_COUNT)], base=np.linspace(0, 1, ROW_COUNT), y=target)
    content = table.to_csv(sep=separator, index=False).encode()
    trained = shared_fnn.train(content, test_table=content)
    predicted = shared_fnn("predict", model=trained.model, table=table.iloc[order, ::-1].drop(columns="y")).read_table(
        index_col="id"
    )
    assert predicted.index.tolist() == table.id[order].tolist()
    assert predicted.notna().filter(regex="^(p_|input_check)").all(axis=None)
    expected = trained.read_table(index_col="id").loc[predicted.index, predicted.columns]
    pd.testing.assert_frame_equal(predicted, expected, atol=1e-2 if isinstance(target, np.ndarray) else 1e-5)


@settings(max_examples=150)
@given(
    st.lists(st.floats(-1e9, 1e9).map(lambda x: round(x, 2)), min_size=1, max_size=8),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_numbers_are_read_in_every_notation(shared_fnn, values, marks):
    cells = [f"{value:,.2f}".translate(str.maketrans(",.", marks)) for value in values]
    path = shared_fnn.write_file("name;amount\n" + "".join(f"x;{cell}\n" for cell in cells))
    assert (
        TableFile(path, "table", SplitOptions(table=path)).read_table(["amount"]).parse_numbers("amount").tolist()
        == values
    )
