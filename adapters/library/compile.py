"""`warcoach.compile`"""

from pathlib import Path

from ...domain.advisor.contract import Contract
from ...domain.advisor.fields import Pick
from ...domain.errors import SetupError
from ...domain.observation import Observation
from ..flags import FilePath, flag, options, public
from ..settings import Options
from ..storage.contracts import contract_from
from ..storage.paths import failing_as, user_path


@options("Compile")
class CompileOptions(Options):
    contract: Contract | FilePath = flag(
        "A TOML file or a shipped name.", "CONTRACT", is_argument=True, kw_only=False
    )
    to: FilePath = flag("The Python file to write. It must not exist.", "FILE.py", kw_only=False)


@public(CompileOptions)
def compile(given: CompileOptions) -> Path:
    """Write a contract's playbook as a Python module, as `warcoach compile` does.

    The module has `advise(facts)`, and needs only the standard library. Returns its path.
    """
    from ..standalone import module_text

    contract, path = contract_from(given.contract, Path()), user_path(given.to)
    if not contract.lessons:
        raise SetupError(
            f"the contract {contract.name!r} has no rule that advises, so there is nothing to "
            "compile. Write a [[playbook]], or let `warcoach learn` find one."
        )
    if path.suffix != ".py":
        raise SetupError(f"--to {given.to}: Python can import it only if its name ends in .py.")
    source = module_text(contract).encode()
    with failing_as(f"{given.to}: cannot be written"):
        try:
            with path.open("xb") as file:
                file.write(source)
        except FileExistsError:
            raise SetupError(
                f"{given.to} exists, and compile overwrites nothing. Give another --to."
            ) from None
    for name in dict.fromkeys(name for rule in contract.lessons for name in rule.advise):
        field = contract.fields[name]
        if isinstance(field, Pick) and not field.offered(name, Observation()):
            given.watcher.note(
                f"{name} has no options of its own, so it is advised only if you say what is on "
                f"offer: advise(facts, options={{{name!r}: [...]}})"
            )
    return path
