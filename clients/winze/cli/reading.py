"""`winze list`, `get`, `export` and `schema`."""

from winze.cli import terminal
from winze.cli.invocation import DONE, Commands, Invocation, add_command, wire_text
from winze_protocol.text import printable


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "list", list_objects, "list the objects of one kind")
    parser.add_argument("kind", metavar="KIND", type=wire_text, help="entities, mappings, ...")

    parser = add_command(commands, "get", get, "show one object")
    parser.add_argument(
        "selector", metavar="SELECTOR", type=wire_text, help="as `winze list` prints it"
    )

    parser = add_command(commands, "export", export, "print the whole model as JSON")
    parser.add_argument(
        "--format", choices=("winze", "openlineage"), default="winze", help="default: winze"
    )
    parser.add_argument("--namespace", type=wire_text, help="of OpenLineage's datasets")

    add_command(commands, "schema", schema, "print the JSON Schema of specs", takes_model=False)


def list_objects(invocation: Invocation) -> int:
    result = invocation.read("model.list", kind=invocation.args.kind)
    if invocation.args.json:
        terminal.print_json(result)
    else:
        for item in result["items"]:
            fields = [item["selector"]]
            if missing := item.get("missing"):
                fields.append(f"unreachable: missing {', '.join(missing)}")
            print(*map(printable, fields), sep="\t")
    return DONE


def get(invocation: Invocation) -> int:
    return _show(invocation, invocation.read("model.get", selector=invocation.args.selector))


def export(invocation: Invocation) -> int:
    args = invocation.args
    result = invocation.read("model.export", format=args.format, namespace=args.namespace)
    return _show(invocation, result if args.json else result.get("events", result))


def schema(invocation: Invocation) -> int:
    return _show(invocation, invocation.call("schema"))


def _show(invocation: Invocation, result: object) -> int:
    if invocation.args.json:
        terminal.print_json(result)
    else:
        terminal.print_indented(result)
    return DONE
