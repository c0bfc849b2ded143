import pytest

from edgecount import ReadOptions, read_table


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "upload [1]"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options))

    return read
