"""A deliberately plain matcher: the same email, or else nearly the same name."""

from decimal import Decimal
from difflib import SequenceMatcher

import pandas as pd


def resolve(crm, billing, threshold):
    customers = {}
    xref = []
    for row in crm.itertuples():
        customers[row.source_id] = {"confidence": Decimal(1), "joined_on": row.joined_on}
        xref.append((row.source_system, row.source_id, row.source_id, "anchor"))
    for row in billing.itertuples():
        matches = (_compare(row, contact) for contact in crm.itertuples())
        confidence, method, found = max(matches, default=(0, None, None))
        if confidence >= threshold:
            customers[found]["confidence"] = min(customers[found]["confidence"], confidence)
        else:
            # The row stays in the crosswalk: that it could not be matched is a fact too.
            found, method = None, "none"
        xref.append((row.source_system, row.source_id, found, method))
    return {
        "customer": pd.DataFrame(
            [
                (id, customer["confidence"], customer["joined_on"])
                for id, customer in customers.items()
            ],
            columns=["canonical_id", "confidence", "joined_on"],
        ),
        "customer_xref": pd.DataFrame(
            xref, columns=["source_system", "source_id", "canonical_id", "method"]
        ),
    }


def _compare(account, contact):
    if account.email and account.email == contact.email:
        return Decimal(1), "email", contact.source_id
    names = [" ".join(sorted((row.name or "").lower().split())) for row in (account, contact)]
    likeness = SequenceMatcher(None, *names).ratio() if all(names) else 0
    return round(Decimal(likeness), 3), "name", contact.source_id
