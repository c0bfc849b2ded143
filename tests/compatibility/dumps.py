"""A store as JSON and back. This goes beneath edgecount, so that no change there can reach it."""

import base64
import re
import sqlite3
from contextlib import closing, suppress

TIMES = re.compile(rb'("(?:created|expires|started|offered)_at":)(\d[\d.]*)')


def _readable(value):
    if not isinstance(value, bytes):
        return value
    with suppress(UnicodeDecodeError):
        if b"\0" not in value:
            return value.decode()
    return {"base64": base64.b64encode(value).decode()}


def _raw(value):
    return value.encode() if isinstance(value, str) else base64.b64decode(value["base64"])


def _shifted(field, value, seconds):
    """Only the state of a job or of a data set holds times that are acted on."""
    if field != "state":
        return _raw(value)
    return TIMES.sub(lambda match: b"%b%r" % (match[1], float(match[2]) + seconds), _raw(value))


def dump_sqlite(folder):
    with closing(sqlite3.connect(folder / "store.sqlite")) as db:

        def rows(query):
            return [[_readable(value) for value in row] for row in db.execute(query)]

        return {
            "user_version": rows("PRAGMA user_version")[0][0],
            "schema": [sql for (sql,) in rows("SELECT sql FROM sqlite_master WHERE sql NOT NULL")],
            **{name: rows(f"SELECT * FROM {name}") for name in ("fields", "entries", "totals")},
            "blobs": {
                path.name: _readable(path.read_bytes())
                for path in sorted((folder / "blobs").iterdir())
            },
        }


def load_sqlite(dump, folder, seconds):
    """Write the data folder, with every time moved on by `seconds`."""
    (folder / "blobs").mkdir(parents=True)
    for name, blob in dump["blobs"].items():
        (folder / "blobs" / name).write_bytes(_raw(blob))
    fields = [
        (record, field, _shifted(field, value, seconds)) for record, field, value in dump["fields"]
    ]
    entries = [(name, member, at + seconds, size) for name, member, at, size in dump["entries"]]
    with closing(sqlite3.connect(folder / "store.sqlite")) as db, db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute(f"PRAGMA user_version = {dump['user_version']}")
        for statement in dump["schema"]:
            db.execute(statement)
        db.executemany("INSERT INTO fields VALUES (?, ?, ?)", fields)
        db.executemany("INSERT INTO entries VALUES (?, ?, ?, ?)", entries)
        db.executemany("INSERT OR REPLACE INTO totals VALUES (?, ?)", dump["totals"])


def dump_redis(client):
    readers = {
        "hash": lambda key: {f.decode(): _readable(v) for f, v in client.hgetall(key).items()},
        "zset": lambda key: {m.decode(): s for m, s in client.zrange(key, 0, -1, withscores=True)},
        "list": lambda key: [_readable(item) for item in client.lrange(key, 0, -1)],
        "set": lambda key: [_readable(item) for item in sorted(client.smembers(key))],
    }
    dump = {kind: {} for kind in (*readers, "ttl")}
    for key in sorted(map(bytes.decode, client.keys())):
        kind = client.type(key).decode()
        dump[kind][key] = readers[kind](key)
        if (ttl := client.ttl(key)) > 0:
            dump["ttl"][key] = ttl
    return dump


def load_redis(dump, client, seconds):
    """Fill an empty Redis, with every time moved on by `seconds`."""
    for key, fields in dump["hash"].items():
        client.hset(key, mapping={f: _shifted(f, value, seconds) for f, value in fields.items()})
    for key, scores in dump["zset"].items():
        client.zadd(key, {member: at + seconds for member, at in scores.items()})
    for key, items in dump["list"].items():
        client.rpush(key, *map(_raw, items))
    for key, items in dump["set"].items():
        client.sadd(key, *map(_raw, items))
    for key, ttl in dump["ttl"].items():
        client.expire(key, ttl)
