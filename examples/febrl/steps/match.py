"""Probabilistic matching with Splink, trained on the two inputs without any labels."""

from decimal import Decimal

import pandas as pd
from splink import DuckDBAPI, Linker, SettingsCreator, block_on
from splink import comparison_library as compare

SETTINGS = SettingsCreator(
    link_type="link_only",
    unique_id_column_name="source_id",
    blocking_rules_to_generate_predictions=[
        block_on(column) for column in ("given_name", "surname", "born", "postcode", "street")
    ],
    comparisons=[
        compare.NameComparison("given_name"),
        compare.NameComparison("surname"),
        compare.DamerauLevenshteinAtThresholds("born", [1, 2]),
        compare.DamerauLevenshteinAtThresholds("postcode", [1, 2]),
        compare.JaroWinklerAtThresholds("street", [0.9, 0.8]),
        compare.JaroWinklerAtThresholds("suburb", [0.9, 0.8]),
        compare.ExactMatch("street_number"),
    ],
)


def resolve(crm, billing, threshold):
    best = _best_matches(crm, billing, float(threshold))
    confidence = best.groupby("crm_id").match_probability.min()
    customer = pd.DataFrame(
        {
            "canonical_id": crm.source_id,
            "confidence": [round(Decimal(confidence.get(id, 1)), 3) for id in crm.source_id],
            # The data set has no such date.
            "joined_on": None,
        }
    )
    found = billing.source_id.map(best.set_index("billing_id").crm_id)
    key = ["source_system", "source_id"]
    xref = pd.concat(
        [
            crm[key].assign(canonical_id=crm.source_id, method="anchor"),
            billing[key].assign(
                canonical_id=found, method=found.notna().map({True: "splink", False: "none"})
            ),
        ]
    )
    return {"customer": customer, "customer_xref": xref}


def _best_matches(crm, billing, threshold):
    database = DuckDBAPI()
    tables = [
        database.register(frame, dataset_display_name=name)
        for name, frame in (("billing", billing), ("crm", crm))
    ]
    linker = Linker(tables, SETTINGS, log_level="ERROR")
    training = linker.training
    training.estimate_probability_two_random_records_match(
        [block_on("given_name", "surname", "born")], recall=0.5
    )
    training.estimate_u_using_random_sampling(seed=1)
    for column in ("born", "postcode"):
        training.estimate_parameters_using_expectation_maximisation(block_on(column))
    pairs = linker.inference.predict(threshold_match_probability=threshold).as_pandas_dataframe()
    # Splink puts the table whose name sorts first on the left.
    pairs = pairs.rename(columns={"source_id_l": "billing_id", "source_id_r": "crm_id"})
    ranked = pairs.sort_values(["match_weight", "crm_id"], ascending=False)
    return ranked.drop_duplicates("billing_id")
