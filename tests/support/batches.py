"""Made-up batches of orders, whose mix varies from day to day."""

import numpy as np

from edgecount.tables.table import Column, Table

SHOPS = ("east", "north", "south", "west")
HEADER = (Column("price"), Column("weight"), Column("shop", "category", SHOPS), Column("km"))


def orders(seed, rows=300, drift=0.15):
    """`weight` follows `price`, and each shop has its own distances."""
    random = np.random.default_rng(seed)
    price = random.normal(random.normal(0, drift), size=rows)
    shop = random.choice(4, rows, p=random.dirichlet([10 / drift**2 if drift else 1e9] * 4))
    weight, km = price + random.normal(0, 0.3, rows), 10 * shop + random.uniform(0, 8, rows)
    return np.column_stack([np.exp(price).round(2), weight, shop, km])


def table(values):
    return Table(values, HEADER)


def history(days=30, first=1000, **options):
    days = [orders(first + day, **options) for day in range(days)]
    numbers = np.repeat(np.arange(len(days)), [len(day) for day in days])
    return Table(np.column_stack([np.concatenate(days), numbers]), (*HEADER, Column("day")))


def records(rows):
    """A table or its values, as they are sent inline."""
    rows = rows if isinstance(rows, Table) else table(rows)
    return [
        {
            column.name: column.labels[int(cell)] if column.labels else cell
            for column, cell in zip(rows.columns, row, strict=True)
        }
        for row in rows.values.tolist()
    ]


def csv(rows):
    lines = records(rows)
    return "\n".join(",".join(map(str, line)) for line in [lines[0], *map(dict.values, lines)])


def start_monitor(client, past, headers=None, **fields):
    """The path of a new monitor."""
    dataset = client.post("/v1/datasets", files={"file": csv(past)}, headers=headers).json()["id"]
    body = {"dataset": dataset, "batch_column": "day"} | fields
    reply = client.post("/v1/monitors", json=body, headers=headers)
    assert reply.status_code == 201, reply.text
    return reply.headers["Location"]
