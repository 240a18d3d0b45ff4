"""One model's vectors, keyed by the text that they were made from, and so shared by every branch and store."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from kindex.cache.database import Disposable
from kindex.extras import needing
from vault.errors import KinError

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Raising this throws away what took long to make, and perhaps money.
_VERSION = 1
_TABLES = """
CREATE TABLE about(since REAL);
CREATE TABLE vectors(number INTEGER PRIMARY KEY, key BLOB UNIQUE, vector BLOB);
CREATE TABLE signs(vector INTEGER PRIMARY KEY, bits BLOB);
CREATE TABLE texts(key BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE passages(text BLOB, start INT, stop INT, vector INT, PRIMARY KEY(text, start)) WITHOUT ROWID;
CREATE INDEX passages_by_vector ON passages(vector);
CREATE TABLE queue(number INTEGER PRIMARY KEY, text BLOB UNIQUE);
CREATE TABLE probes(question TEXT PRIMARY KEY, vector TEXT);
CREATE TABLE calibrations(version INTEGER PRIMARY KEY, corpus TEXT, record TEXT);
"""
EACH_KEY = "(SELECT unhex(value) FROM json_each(?))"


def as_json(keys: Iterable[bytes]) -> str:
    return json.dumps([key.hex() for key in keys])


def unit_rows(matrix: Any) -> NDArray[Any]:
    import numpy

    rows = numpy.asarray(matrix, numpy.float32)
    scaled: NDArray[Any] = rows / numpy.maximum(numpy.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)
    return scaled


class VectorStore(Disposable):
    """A vector is kept as a byte for each dimension. sqlite-vec searches a bit for each, to find which to compare."""

    version = _VERSION

    def __init__(self, file: str) -> None:
        super().__init__(file, _TABLES)
        self._extended: object = None
        self._last_query: tuple[str, Sequence[float]] | None = None

    def query_vector(self, query: str, embed: Callable[[str], Sequence[float]]) -> Sequence[float]:
        """One question is often searched for twice in a row."""
        if not self._last_query or self._last_query[0] != query:
            self._last_query = query, embed(query)
        return self._last_query[1]

    def since(self) -> float:
        """When vectors were turned on."""
        return float(self.rows("SELECT coalesce(min(since), 0) FROM about")[0][0])

    def texts(self) -> set[bytes]:
        return {key for (key,) in self.rows("SELECT key FROM texts")}

    def holding(self, keys: Iterable[bytes]) -> set[bytes]:
        """Those of these passages' keys that have a vector."""
        return {key for (key,) in self.rows(f"SELECT key FROM vectors WHERE key IN {EACH_KEY}", as_json(keys))}

    def keep_vectors(self, keys: Sequence[bytes], vectors: Sequence[Sequence[float]]) -> None:
        import numpy

        rows = unit_rows(vectors)
        self.require_size(rows.shape[1])
        whole = numpy.rint(127 * rows / numpy.maximum(abs(rows).max(axis=1, keepdims=True), 1e-9)).astype(numpy.int8)
        signs = numpy.packbits(rows > 0, axis=1)
        with self.transaction():
            for key, row, bits in zip(keys, whole, signs, strict=True):
                upsert = (
                    "INSERT INTO vectors VALUES(NULL, ?1, ?2) ON CONFLICT DO UPDATE SET vector = ?2 RETURNING number"
                )
                number = self.rows(upsert, key, row.tobytes())[0][0]
                self.rows("REPLACE INTO signs VALUES(?, ?)", number, bits.tobytes())

    def keep_text(self, key: bytes, passages: Iterable[tuple[int, int, bytes]]) -> None:
        """Each passage is its span and the key of its vector."""
        with self.transaction():
            self.rows("DELETE FROM passages WHERE text = ?; DELETE FROM queue WHERE text = ?", key, key)
            self.rows("INSERT OR IGNORE INTO texts VALUES(?)", key)
            insert = "INSERT INTO passages SELECT ?, ?, ?, number FROM vectors WHERE key = ?"
            self.database.executemany(insert, [(key, *passage) for passage in passages])

    def nearest(self, query: NDArray[Any], most: int) -> tuple[list[tuple[bytes, int, int]], NDArray[Any]]:
        """As `passages_of`, for about the nearest."""
        import numpy

        self._load_extension()
        # For hundreds of results this is four times as fast as a vec0 table.
        near = "SELECT vector FROM signs ORDER BY vec_distance_hamming(vec_bit(bits), vec_bit(?)) LIMIT ?"
        return self._passages(f"passages.vector IN ({near})", numpy.packbits(query > 0).tobytes(), most)

    def passages_of(self, texts: Iterable[bytes]) -> tuple[list[tuple[bytes, int, int]], NDArray[Any]]:
        """Each one's text and span, in the order of their texts, and their vectors."""
        return self._passages(f"text IN {EACH_KEY}", as_json(texts))

    def _passages(self, condition: str, *bindings: Any) -> tuple[list[tuple[bytes, int, int]], NDArray[Any]]:
        import numpy

        query = (
            "SELECT text, start, stop, vectors.vector FROM passages CROSS JOIN vectors ON passages.vector = number"
            f" WHERE {condition} ORDER BY text, start"
        )
        rows = self.rows(query, *bindings)
        whole = numpy.frombuffer(b"".join([row[3] for row in rows]), numpy.int8)
        return [row[:3] for row in rows], unit_rows(whole.reshape(len(rows), len(rows[0][3]) if rows else 0))

    def require_size(self, dimensions: int) -> None:
        sizes = self.rows("SELECT length(vector) FROM vectors LIMIT 1")
        if sizes and sizes[0][0] != dimensions:
            raise KinError(
                f"The model gives {dimensions} dimensions, and its stored vectors have {sizes[0][0]}.",
                "Run `kin embed clear`, then `kin embed`.",
            )

    def _load_extension(self) -> None:
        if self._extended is not self.database:
            with needing("vectors", "Search by meaning"):
                import sqlite_vec

            self.database.enable_load_extension(True)
            self.database.load_extension(sqlite_vec.loadable_path())
            self.database.enable_load_extension(False)
            self._extended = self.database
