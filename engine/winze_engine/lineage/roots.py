"""The object that a selector names, or what was meant by one that names none."""

from msgspec import structs

from winze_engine.diagnostics import BadRequest, Invalid, nearest
from winze_engine.incremental.index import Index
from winze_engine.model.externals import folder_of_owner, owner_of
from winze_engine.model.tables import exists, nearest_object, own_name
from winze_selectors import ENDS, WAREHOUSE, BadSelector, Ref, Relation, parse_ref


def known_object(index: Index, selector: str) -> str:
    """The selector in its one spelling, if it names something in the graph."""
    kind, _, name = selector.partition(":")
    if kind in ENDS:
        if index.specs(kind, name):
            return selector
        meant = nearest(name, index.names(kind))
        raise _unknown(selector, meant and f"{kind}:{meant}")
    try:
        reference = own_name(index, parse_ref(selector))
    except BadSelector as error:
        if guess := _guess(index, selector):
            raise BadRequest(f"`{selector}` is not a selector: did you mean `{guess}`?") from None
        raise BadRequest(str(error)) from None
    owner = owning_model(index, reference)
    if reference.model is not None:
        reference = structs.replace(reference, model=folder_of_owner(index, reference))
    if not exists(owner, reference.local):
        near = nearest_object(owner, reference.local)
        origin = {"library": reference.library, "model": reference.model}
        raise _unknown(selector, near and structs.replace(near, **origin))
    return str(reference)


def owning_model(index: Index, reference: Ref) -> Index:
    try:
        owner = owner_of(index, reference)
    except Invalid as invalid:
        raise BadRequest(f"{invalid.message}: {invalid.help}") from None
    if owner is None:
        raise BadRequest(f"the library `{reference.library}` cannot be read")
    return owner


def _unknown(selector: str, meant: object) -> BadRequest:
    help = f"did you mean `{meant}`?" if meant else "`winze list` shows the tables and metrics"
    return BadRequest(f"the model has no `{selector}`: {help}")


def _guess(index: Index, text: str) -> object:
    """What was meant by a name with parts left out, a wrong prefix, or a dot left unescaped."""
    prefix, _, rest = text.replace("/", ":", 1).rpartition(":")
    for kind in ENDS:
        if index.specs(kind, rest) and prefix in (kind, ""):
            return f"{kind}:{rest}"
    built = Relation.mart(rest) if prefix in ("mart", "rollup") else Relation.entity(rest)
    for start in ([], [WAREHOUSE], [WAREHOUSE, built.layer]):
        whole = [*start, *built.name.split(".")]
        if len(whole) < 3 or not all(whole):
            continue
        reference = Ref(whole[0], whole[1], whole[2], ".".join(whole[3:]) or None)
        if meant := nearest_object(index, reference):
            return meant
    return None
