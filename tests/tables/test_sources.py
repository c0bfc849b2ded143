"""Several files as one sample, streams and URLs."""

import gzip
import io
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import polars as pl
import pytest

from edgecount import InvalidInput, read_table
from tests.support.tables import cells, zipped

PARTS = {
    "jan/part-2.csv": b"a,b\n1,x\n2,y\n",
    "jan/part-10.csv": b"B,A\nz,3\n",
    "jan/_SUCCESS": b"",
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "jan").mkdir()
    for name, content in PARTS.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path / "jan"


def test_a_folder_a_pattern_a_list_and_an_archive_are_one_sample(folder):
    listed = [folder / "part-2.csv", io.BytesIO(gzip.compress(PARTS["jan/part-10.csv"]))]
    for source in (
        folder,
        f"{folder}/*.csv",
        f"file://{folder}",
        listed,
        io.BytesIO(zipped(PARTS)),
    ):
        table = read_table(source)
        assert (cells(table), cells(table, 1)) == ([1, 2, 3], ["x", "y", "z"])
        assert "Joined 2 files" in table.notes[0]


def test_the_folders_of_a_partitioned_table_are_a_column(tmp_path):
    frame = pl.DataFrame({"a": [1.5, 2.5, 3.5], "site": ["a/b", "c", None]})
    frame.write_parquet(pl.PartitionBy(tmp_path, key="site", include_key=False))
    table = read_table(tmp_path)
    assert set(zip(cells(table), cells(table, 1), strict=True)) == set(frame.rows())


def test_one_part_settles_the_dates_of_another():
    days = [io.BytesIO(f"day,n\n{day}/01/1970,1\n".encode()) for day in ("02", "13")]
    assert cells(read_table(days)) == [86400, 12 * 86400]


def test_parquet_parts_of_several_schemas_keep_their_order_and_a_damaged_one_is_named(tmp_path):
    parts = [
        pl.DataFrame({"n": [0, 1], "label": ["b", "a"]}),
        pl.DataFrame({"n": [2], "label": ["c"]}),
        pl.DataFrame({"n": [9], "label": ["z"]}).clear(),
        pl.DataFrame({"label": ["a"], "n": [3.5]}),
        pl.DataFrame({"n": [4, None], "label": [None, "b"]}),
    ]
    for k, part in enumerate(parts):
        part.write_parquet(tmp_path / f"{k}.parquet")
    table = read_table(tmp_path)
    assert cells(table, 0) == [0, 1, 2, 3.5, 4, None]
    assert cells(table, 1) == ["b", "a", "c", "a", None, "b"]
    assert table.notes[0].startswith("Joined 4 files")
    (tmp_path / "1.parquet").write_bytes((tmp_path / "1.parquet").read_bytes()[:-9])
    with pytest.raises(InvalidInput, match=r"1\.parquet.*damaged"):
        read_table(tmp_path)


def test_a_part_that_does_not_fit_is_named(folder):
    (folder / "part-3.csv").write_bytes(b"a\n4\n")
    with pytest.raises(InvalidInput, match=r"'part-3\.csv' lacks column 'b'"):
        read_table(folder)
    (folder / "part-3.csv").write_bytes(gzip.compress(b"a,b\n4,x\n")[:-6])
    with pytest.raises(InvalidInput, match=r"'part-3\.csv': the file is damaged"):
        read_table(folder)
    with pytest.raises(InvalidInput, match="no files"):
        read_table(folder / "*.parquet")


def test_a_pipe():
    outlet, inlet = os.pipe()
    os.write(inlet, b"a,b\n1,2\n")
    os.close(inlet)
    assert cells(read_table(f"/dev/fd/{outlet}")) == [1]
    os.close(outlet)


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ({"a": 2.5, "b": "k"}, {"a": 2.5, "b": "k"}),
        ({"a": "n/a", "b": 7}, {"a": None, "b": "7"}),
        ({"A": 2, "late": 3}, {"a": 2, "b": None, "late": 3}),
    ],
)
def test_a_late_line_of_json_is_read_like_an_early_one(last, expected, read):
    table = read('{"a": 1, "b": "j"}\n' * 12_000 + json.dumps(last))
    assert {c.name: cells(table, j)[-1] for j, c in enumerate(table.columns)} == expected


class Bucket(BaseHTTPRequestHandler):
    """As much of S3 as listing and fetching need."""

    def do_GET(self):
        address = urlsplit(self.path)
        body = PARTS.get(address.path.removeprefix("/bucket/"))
        if "list-type" in address.query:
            prefix = parse_qs(address.query).get("prefix", [""])[0]
            entry = "<Contents><Key>{}</Key><Size>1</Size><LastModified>2024-01-01T00:00:00Z"
            entry += "</LastModified></Contents>"
            listing = "".join(entry.format(key) for key in PARTS if key.startswith(prefix))
            body = f"<ListBucketResult>{listing}</ListBucketResult>".encode()
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"")))
        self.send_header("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
        self.send_header("ETag", '"1"')
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


def test_urls(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Bucket) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        for name in [n for n in os.environ if n.startswith("AWS_") or n.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        settings = {"ENDPOINT_URL": endpoint, "ALLOW_HTTP": "true", "REGION": "nowhere"}
        for name, value in (settings | {"ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b"}).items():
            monkeypatch.setenv(f"AWS_{name}", value)
        for url in ("s3://bucket/jan", "s3://bucket/jan/", "s3://bucket/j*/part-*.csv"):
            assert cells(read_table(url)) == [1, 2, 3]
        for url in ("s3://bucket/jan/part-2.csv", f"{endpoint}/bucket/jan/part-2.csv?signed=1"):
            assert cells(read_table(url)) == [1, 2]
        with pytest.raises(InvalidInput, match="cannot read") as refusal:
            read_table(f"{endpoint}/bucket/feb.csv?signature=secret")
        assert "secret" not in str(refusal.value)
        server.shutdown()
