from pathlib import Path

from edgecount.kernels.fingerprint import code_version


def test_the_code_version_follows_the_whole_library(monkeypatch):
    before, read = code_version.__wrapped__(), Path.read_bytes
    monkeypatch.setattr(
        Path, "read_bytes", lambda path: read(path) + b"#" * (path.name == "two_sample.py")
    )
    assert code_version.__wrapped__() != before
