"""One peer's alarms and time, in its own environment: `python peer.py NAME FOLDER`.

The folder has reference.parquet and batches.parquet, each with a column `batch`. It prints JSON.
"""

import json
import os
import sys
import time
from pathlib import Path

import pandas as pd


def evidently(reference: pd.DataFrame, batches: list[pd.DataFrame]) -> dict[str, list]:
    from evidently import Dataset, Report
    from evidently.presets import DataDriftPreset

    prepared, shares, seconds = Dataset.from_pandas(reference.drop(columns="batch")), [], []
    for batch in batches:
        begin = time.perf_counter()
        current = Dataset.from_pandas(batch.drop(columns="batch"), prepared.data_definition)
        result = Report([DataDriftPreset()]).run(current, prepared)
        shares.append(result.dict()["metrics"][0]["value"]["share"])
        seconds.append(time.perf_counter() - begin)
    return {
        "Evidently, half of the columns (its default)": [share >= 0.5 for share in shares],
        "Evidently, any column": [share > 0 for share in shares],
        "seconds": seconds,
    }


def nannyml(reference: pd.DataFrame, batches: list[pd.DataFrame]) -> dict[str, list]:
    import nannyml as nml

    def dated(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(batch=pd.to_datetime(rows.batch, unit="D"))

    def alerts(calculator: type) -> list[bool]:
        names = [name for name in reference if name != "batch"]
        fitted = calculator(names, timestamp_column_name="batch", chunk_period="D").fit(
            dated(reference)
        )
        result = fitted.calculate(dated(pd.concat(batches, ignore_index=True)))
        table = result.filter(period="analysis").to_df()
        return table.loc[:, [key[-1] == "alert" for key in table.columns]].any(axis=1).tolist()

    alone, together = map(
        alerts, (nml.UnivariateDriftCalculator, nml.DataReconstructionDriftCalculator)
    )
    return {
        "NannyML, any column": alone,
        "NannyML, reconstruction error": together,
        "NannyML, either": [one or other for one, other in zip(alone, together, strict=True)],
    }


if __name__ == "__main__":
    os.environ |= {"NML_DISABLE_USAGE_LOGGING": "1", "DO_NOT_TRACK": "1"}
    reference, later = (
        pd.read_parquet(Path(sys.argv[2], f"{name}.parquet")) for name in ("reference", "batches")
    )
    peer = {"evidently": evidently, "nannyml": nannyml}[sys.argv[1]]
    print(json.dumps(peer(reference, [rows for _, rows in later.groupby("batch")])))
