"""One column of values gives the same categories from every container."""

import array
import gzip
import io
import random
import string
import subprocess
import sys
import tempfile
from collections import Counter, namedtuple
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.dtypes import StringDType

import streament as se
from streament._kernels.columns.column import CodedColumn, KeyColumn
from streament._kernels.values.dictionary import Dictionary
from streament.containers import arrow_types, column_batches, known_rows, to_column

ROWS = 700  # more than two of the kernels' groups, and no multiple of 8
INTEGER_TYPES = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
ASCII = [string.ascii_letters[:length] for length in range(41)]
TEXTS = ["", "a", "k\0a", "k\0b", "é", "日本語", "😀" * 5, "😀" * 128, "é" * 129, *ASCII[2:]]


def sample(pool, rows=ROWS):
    return random.Random(rows).choices(pool, k=rows)


def assert_holds(container, values):
    """The container reads as these Python values: whole, in slices, in batches and as keys."""
    column = to_column(container)
    dictionary = Dictionary()
    ids = column.encode(dictionary).tolist()
    assert dictionary.size == len({*values, None})
    assert ids == [dictionary.id_of(value) for value in values]
    assert [id_ == 0 for id_ in ids] == [value is None for value in values]
    assert KeyColumn(column).encode(dictionary).tolist() == ids
    assert [i for batch in column_batches(container) for i in batch.encode(dictionary)] == ids
    if not column.holds_objects:
        assert column.tolist() == values
    for start, stop in (0, 0), (3, 11), (9, 600), (300, None):
        assert column.slice(start, stop).slice(1, None).encode(dictionary).tolist() == ids[start:stop][1:]


def layouts(plain):
    yield plain
    yield np.repeat(plain, 3)[::3]
    yield plain[::-1].copy()[::-1]
    if not plain.dtype.hasobject:
        yield plain.astype(plain.dtype.newbyteorder())
        yield np.frombuffer(b"\0" + plain.tobytes(), plain.dtype, offset=1)


def assert_every_layout_holds(plain, values):
    mask = np.array(sample([False, False, True], len(values)))
    for laid_out in layouts(plain):
        assert_holds(laid_out, values)
        masked = [None if hidden else value for value, hidden in zip(values, mask, strict=True)]
        assert_holds(np.ma.array(laid_out, mask=mask), masked)


def assert_arrow_holds(values, arrow_type):
    for content in values, [*values[:300], *sample([*values, *[None] * 200], 400)]:
        whole = pa.array(content, arrow_type)
        assert_holds(whole, content)
        assert_holds(whole[13:-5], content[13:-5])
        assert_holds(pa.chunked_array([whole[:1], whole[1:1], whole[1:300], whole[300:]]), content)


@pytest.mark.parametrize("dtype", INTEGER_TYPES)
def test_integers(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    for pool in range(100), [low, low + 1, 0, 1, high // 2, high // 2 + 1, high - 1, high]:
        values = sample(pool)
        plain = np.array(values, dtype)
        assert_every_layout_holds(plain, values)
        assert_arrow_holds(values, pa.from_numpy_dtype(dtype))
        assert_holds(values, values)
        assert_holds(list(plain), values)
        assert_holds(array.array(plain.dtype.char, values), values)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "g", "c16"])
def test_floats(dtype):
    for pool in [0, -0.0, 1, 7, np.nan], [0.5, -1.25, 3, 2.0**-24, np.inf, -np.inf, np.nan]:
        raw = sample(pool)
        assert_every_layout_holds(np.array(raw, dtype), [None if x != x else x for x in raw])


def test_every_float16():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    assert to_column(halves).tolist() == [None if x != x else x for x in halves.tolist()]


def test_a_large_number_is_one_category_in_every_type():
    values = [2**63, 2**63 + 2048, 2**64 - 2048]
    for container in np.array(values, "u8"), np.array(values, "f8"), list(map(Decimal, values)):
        assert_holds(container, values)
    assert_holds([Decimal(2**64 - 1), 2**64 - 1, 2**64, 2.0**64], [2**64 - 1, 2**64 - 1, 2**64, 2**64])
    assert KeyColumn(to_column(np.array([2**64 - 1], "u8"))).kind() == "numbers"


def test_booleans():
    values = sample([True, False])
    assert_every_layout_holds(np.array(values), values)
    assert_arrow_holds(values, pa.bool_())
    assert_holds(np.array([0, 1, 2, 255], "u1").view(bool), [False, True, True, True])


def test_numbers_are_shown_as_they_came():
    shown = [repr(to_column(np.ones(1, dtype)).tolist()[0]) for dtype in (bool, int, float)]
    assert shown == ["True", "1", "1.0"]


@pytest.mark.parametrize("pool", [TEXTS, ASCII, ASCII[:4], ASCII[:16]], ids=len)
def test_text(pool):
    values = sample(pool)
    for dtype in str, object, StringDType():
        assert_every_layout_holds(np.array(values, dtype), values)
    for arrow_type in (
        pa.string(),
        pa.large_string(),
        pa.string_view(),
        pa.dictionary(pa.uint8(), pa.string()),
    ):
        assert_arrow_holds(values, arrow_type)


def test_bytes():
    values = [text.encode() for text in sample(TEXTS)]
    assert_every_layout_holds(np.array(values), values)
    for arrow_type in pa.binary(), pa.large_binary(), pa.binary_view():
        assert_arrow_holds(values, arrow_type)
    assert_arrow_holds(sample([b"a\0", b"\0\0", b"ab"]), pa.binary(2))
    assert_holds(np.array([b"a\0", b"b\0"], "V2"), [b"a\0", b"b\0"])


def test_lone_surrogates():
    values = sample(["\udcff" * 20, "\ud800", "\udcc3\udca9", "é"])
    assert_holds(np.array(values), values)
    assert_holds(values, values)


@pytest.mark.parametrize(("null", "shown"), [(None, None), (np.nan, None), (pd.NA, None), ("n/a", "n/a")])
def test_string_dtype_nulls(null, shown):
    assert_holds(np.array(["a", null], StringDType(na_object=null)), ["a", shown])


@pytest.mark.parametrize("kind", "Mm")
@pytest.mark.parametrize("unit", ["W", "D", "h", "15m", "s", "ms", "us"])
def test_times_are_their_python_values(kind, unit):
    plain = np.array(sample([-400, -1, 0, 1, 20_000, -(2**63)]), f"{kind}8[{unit}]")
    assert_every_layout_holds(plain, plain.tolist())
    assert_holds(list(plain), plain.tolist())


def test_months_and_years_are_dates():
    assert_holds(np.array(["2024-03", "NaT"], "M8[M]"), [date(2024, 3, 1), None])
    assert_holds(np.array(["2024"], "M8[Y]"), [date(2024, 1, 1)])


@pytest.mark.parametrize("dtype", ["M8[ns]", "m8[10ns]", "M8[ps]", "m8[as]", "m8[M]", "M8[s]", "M8[D]"])
def test_times_past_the_datetime_module_stay_apart_from_numbers(dtype):
    ticks = [1, 2, 10**12, 10**12 + 1, 10**15]
    dictionary = Dictionary()
    ids = to_column(np.array(ticks, dtype)).encode(dictionary).tolist()
    assert to_column(list(np.array(ticks, dtype))).encode(dictionary).tolist() == ids
    assert len({*ids, *to_column(ticks).encode(dictionary)}) == 2 * len(ticks)


MOMENTS = [datetime(1969, 12, 31, 23, 59, 59), datetime(2024, 5, 1, 12)]
INSTANTS = [moment.replace(tzinfo=UTC) for moment in MOMENTS]
DAYS = [moment.date() for moment in MOMENTS]
SPANS = [timedelta(seconds=-5), timedelta(days=3)]
DECIMALS = [Decimal("-1.10"), Decimal("0.50"), Decimal("3.00")]


@pytest.mark.parametrize(
    ("pool", "arrow_type"),
    [
        *((MOMENTS, pa.timestamp(unit)) for unit in ("s", "ms", "us", "ns")),
        (INSTANTS, pa.timestamp("ns", "Asia/Tokyo")),
        (DAYS, pa.date32()),
        (DAYS, pa.date64()),
        (SPANS, pa.duration("s")),
        (SPANS, pa.duration("ns")),
        ([time(1, 2, 3), time(0)], pa.time32("ms")),
        ([time(1, 2, 3, 4), time(0)], pa.time64("ns")),
        *((DECIMALS, make(9, 2)) for make in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)),
        ([0.5, 2.0], pa.float32()),
        ([(1, 2, 3), (0, 0, 1)], pa.month_day_nano_interval()),
        ([UUID(int=1), UUID(int=1 << 100)], pa.uuid()),
        (["a", "b" * 30], pa.run_end_encoded(pa.int16(), pa.string())),
        ([None], pa.null()),
    ],
    ids=lambda argument: "" if isinstance(argument, list) else str(argument),
)
def test_arrow_types(pool, arrow_type):
    assert_arrow_holds(sample(pool), arrow_type)


def test_arrow_dictionary_with_unsigned_codes_past_the_sign_bit():
    codes = pa.array([255, None, 3, 128], pa.uint8())
    assert_holds(pa.DictionaryArray.from_arrays(codes, [*range(255), None]), [None, None, 3, 128])


def test_arrow_chunks_with_shared_and_separate_dictionaries():
    letters = pa.array(["a", "b", "c"])
    dictionaries = letters, letters, letters[1:], letters[:2], pa.array(["x", "y"])
    chunks = [pa.DictionaryArray.from_arrays([1, 0], dictionary) for dictionary in dictionaries]
    assert_holds(pa.chunked_array(chunks), list("babacbbayx"))


def test_a_few_rows_of_a_large_categorical():
    assert_holds(pd.Categorical.from_codes([7, -1, 7, 2], range(20_000)), [7, None, 7, 2])


def test_counting_leaves_no_copy_in_a_string():
    values = ["é".join("ab"), "日".join("ab"), "😀".join("ab")]
    sizes = list(map(sys.getsizeof, values))
    to_column(values).encode(Dictionary())
    assert list(map(sys.getsizeof, values)) == sizes


def test_a_null_view_is_not_followed():
    views = np.array([[1, ord("a"), 0, 0], [99, 0, 7, 10**9]], "i4")
    buffers = [pa.py_buffer(b"\1"), pa.py_buffer(views)]
    assert_holds(pa.Array.from_buffers(pa.string_view(), 2, buffers), ["a", None])


def test_a_string_outside_its_buffer_is_refused():
    offsets, views = np.array([0, 5, 40], "i4"), np.array([20, 0, 0, 0], "i4")
    between_offsets = pa.Array.from_buffers(pa.string(), 2, [None, *map(pa.py_buffer, (offsets, b"x" * 40))])
    viewed = pa.Array.from_buffers(pa.string_view(), 1, [None, *map(pa.py_buffer, (views, b"x" * 40))])
    offsets[1], views[3] = 41, 21
    for malformed in between_offsets, viewed:
        with pytest.raises(ValueError, match="outside its buffer"):
            to_column(malformed).tolist()


def test_a_column_keeps_arrow_memory_alive_and_then_frees_it():
    before = pa.total_allocated_bytes()
    part = to_column(pa.chunked_array([["x" * 50] * 1000] * 2)).slice(999, 1001)
    assert pa.total_allocated_bytes() > before
    assert part.tolist() == ["x" * 50] * 2
    del part
    assert pa.total_allocated_bytes() == before


@pytest.mark.parametrize(
    ("pool", "dtypes"),
    [
        ([1, 2, 300], ["Int16", "UInt64", "Float32", "float64", "int64[pyarrow]", "Sparse[float]"]),
        ([True, False], ["boolean", "bool[pyarrow]"]),
        (TEXTS[:2] + TEXTS[4:], ["str", "string[python]", "string[pyarrow]"]),
        (MOMENTS, ["M8[s]", "M8[ns]"]),
        (INSTANTS, ["datetime64[ns, Europe/Paris]", "datetime64[ms, UTC]"]),
        (SPANS, ["m8[ns]"]),
        ([pd.Period("2024-01"), pd.Period("2024-02")], ["period[M]"]),
        ([pd.Interval(0, 1), pd.Interval(1, 2)], ["interval"]),
    ],
)
def test_pandas(pool, dtypes):
    values = sample([*pool, None])
    for dtype in [*dtypes, "category", object]:
        series = pd.Series(values, dtype=dtype)
        for container in series, series.array, pd.Index(series), series.tolist():
            assert_holds(container, values)
        assert_holds(series[::-2], values[::-2])


def test_pandas_indexes():
    assert_holds(pd.RangeIndex(2, 9, 3), [2, 5, 8])
    assert_holds(pd.MultiIndex.from_tuples([(1, "a"), (2, "b")]), [(1, "a"), (2, "b")])


@pytest.mark.parametrize(
    ("pool", "dtype"),
    [
        *((TEXTS, dtype) for dtype in (pl.String, pl.Categorical, pl.Enum(TEXTS), pl.Object)),
        ([1, -5, 2**100 + 1], pl.Int128),
        ([1, 2**64 - 1], pl.UInt64),
        ([0.5, 1.0], pl.Float64),
        ([True, False], pl.Boolean),
        ([b"", b"y" * 20], pl.Binary),
        (INSTANTS, pl.Datetime("ms", "UTC")),
        (DAYS, pl.Date),
        (SPANS, pl.Duration),
        (DECIMALS, pl.Decimal(9, 2)),
        ([time(1, 2, 3)], pl.Time),
        ([None], pl.Null),
    ],
)
def test_polars(pool, dtype):
    values = sample([*pool, None])
    series = pl.Series(values, dtype=dtype)
    assert_holds(series, values)
    assert_holds(pl.concat([series[5:], series[:5]], rechunk=False), values[5:] + values[:5])


@pytest.mark.parametrize(
    "container",
    [
        *(
            "",
            "abca",
            "aé😀\ud800" * 900,
            b"abca",
            bytearray(b"ab"),
            memoryview(b"abc")[::2],
            (1, "a"),
            {3, 4},
        ),
        *(range(0), range(9, -9, -2), range(2**70, 2**70 + 3), {"a": 1}.keys()),
    ],
    ids=lambda container: type(container).__name__,
)
def test_built_in_containers(container):
    assert_holds(container, list(container))


@pytest.mark.parametrize(
    "empty",
    [[], np.array([]), np.array([], "U1"), pa.chunked_array([], pa.string()), pl.Series([], dtype=str)],
)
def test_empty(empty):
    assert_holds(empty, [])


def test_an_array_like_is_read_as_an_array():
    class Tensor:
        def __array__(self, dtype=None, copy=None):
            return np.array([1, 1, 2])

    assert_holds(Tensor(), [1, 1, 2])


@pytest.mark.parametrize("dtype", ["i8", ">i2", "f4", "U1", "S1", "T", "O", "M8[s]"])
def test_arrays_are_read_in_place(dtype):
    plain = np.array([1, 2, 3, 4]).astype(dtype)
    part = to_column(plain[::2]).slice(1, 2)
    plain[2] = plain[0]
    assert part.tolist() == [plain.item(0)]


def test_slices_are_read_by_several_threads():
    values = sample(TEXTS, 40_000)
    containers = values, np.array(values), np.array(values, "T"), pl.Series(values), pd.Categorical(values)
    for column in map(to_column, containers):

        def read(start, column=column):
            dictionary = Dictionary()
            ids = column.slice(start, start + 10_000).encode(dictionary)
            return KeyColumn.of_dictionary(dictionary).take(ids).tolist()

        with ThreadPoolExecutor(4) as pool:
            assert [value for part in pool.map(read, range(0, 40_000, 10_000)) for value in part] == values


def test_a_list_that_shrinks_meanwhile_is_an_error():
    class Clears:
        def __hash__(self):
            values.clear()
            return 0

    values = [Clears(), *(str(number) * 20 for number in range(ROWS))]
    with pytest.raises(RuntimeError, match="shorter"):
        to_column(values).encode(Dictionary())


def test_an_endless_iterator_comes_in_bounded_batches():
    assert 0 < len(next(column_batches(iter(int, 1)))) <= 100_000
    assert len(next(column_batches(range(10**15)))) <= 10**7


def test_a_failing_iterator_gives_its_items_first():
    batches = column_batches(1 // number for number in (1, -1, 0, 1))
    assert next(batches).tolist() == [1, -1]
    with pytest.raises(ZeroDivisionError):
        next(batches)


def test_known_rows():
    assert [known_rows(x) for x in ([1, 2], np.arange(3), pa.array([1]), iter([1]))] == [2, 3, 1, None]


@pytest.mark.parametrize(
    ("wrong", "advice"),
    [
        (np.zeros((2, 2)), "ravel"),
        (np.ma.array([[1, 2]], mask=[[0, 1]]), "ravel"),
        (np.zeros(2, "i4,i4"), "Profile"),
        (pd.DataFrame({"a": [1]}), "Profile"),
        (pl.DataFrame({"a": [1]}), "Profile"),
        (pa.table({"a": [1]}), "Profile"),
        (pa.array([[1], [2]]), "flatten"),
        (np.array(5), "add"),
        (np.int8(5), "add"),
        (5, "add"),
    ],
)
def test_what_is_not_one_column_says_what_to_do(wrong, advice):
    for read in to_column, lambda values: list(column_batches(values)):
        with pytest.raises(TypeError, match=advice):
            read(wrong)


def test_no_data_frame_library_is_imported():
    code = (
        "import sys; from streament.containers import *; to_column({1}); table_batches(iter([]), 'a');"
        "assert not {'pandas', 'polars', 'pyarrow', 'numpy.ma'} & set(sys.modules);"
        "import polars; assert to_column(polars.Series(['a'])).tolist() == ['a'];"
        "assert 'pyarrow' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_binary_file_is_its_bytes(tmp_path):
    data = random.Random(0).randbytes(1000) * 2500
    (tmp_path / "data").write_bytes(data)
    with (tmp_path / "data").open("rb") as plain, tempfile.NamedTemporaryFile() as wrapped:
        wrapped.write(data)
        wrapped.seek(0)
        for file in plain, wrapped, gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(data, 1))):
            assert se.entropy(file) == se.entropy(data)
    assert max(map(len, column_batches(io.BytesIO(data)))) < len(data)
    assert se.mutual_information(io.BytesIO(b"aabb"), io.BytesIO(b"xxyy")) == 1
    assert se.Histogram(io.StringIO("a\nb\n")).to_dict() == {"a\n": 1, "b\n": 1}


def test_missing_values_in_tuples_are_one():
    point = namedtuple("point", "x y")
    missing = [float("nan"), float("nan"), np.float32("nan"), Decimal("nan"), pd.NA, pd.NaT, None]
    for wrap in tuple, frozenset, point._make, lambda items: ("in", tuple(items)):
        histogram = se.Histogram(wrap([it, 1]) for it in missing)
        histogram.add(wrap([np.datetime64("NaT", "s"), 1]))
        assert histogram.to_dict() == {wrap([None, 1]): 8}
        assert histogram[wrap([float("nan"), 1])] == 8
    assert se.Histogram([point(0.5, 1)]).most_common()[0][0].x == 0.5


@pytest.mark.parametrize("encode", ["dictionary_encode", "run_end_encode"])
@pytest.mark.parametrize("pool", [[f"a long text, number {n}" for n in range(3000)], list(range(3000))])
def test_slices_of_an_encoded_array(encode, pool):
    values = [value for value in sample([*pool, *[None] * 300], 4000) for _ in range(2)]
    encoded = getattr(pytest.importorskip("pyarrow.compute"), encode)(pa.array(values))
    slices = [encoded.slice(start, 101) for start in range(0, len(values), 101)]
    assert [value for part in slices for value in to_column(part).tolist()] == values
    assert se.Histogram(pa.chunked_array(slices)).to_dict() == Counter(values)


def test_a_short_slice_does_not_copy_its_dictionary(monkeypatch):
    copied = []

    def coded(codes, values):
        copied.append(len(values))
        return CodedColumn(codes, values)

    monkeypatch.setattr(arrow_types, "CodedColumn", coded)
    numbers, compute = pa.array(range(10_000)), pytest.importorskip("pyarrow.compute")
    for encoded in numbers.dictionary_encode(), compute.run_end_encode(numbers):
        assert to_column(encoded.slice(5000, 2)).tolist() == [5000, 5001]
    assert copied == [2, 2]
