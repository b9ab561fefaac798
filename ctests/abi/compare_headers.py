"""Compares include/ with OpenPMIx's headers: constants, layouts, macro names and function types.

Usage: compare_headers.py COMPILER_FLAG...   (the flags that find OpenPMIx's headers)
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

OURS = ["-Iinclude"]
INCLUDES = "".join(f"#include <{name}.h>\n" for name in ["stddef", "pmix", "pmix_server", "pmix_tool"])
# These describe a release or its build, not the interface.
OF_THE_RELEASE = re.compile(r"PMIX_(VERSION_|NUMERIC_VERSION|CAP_|CAPABILITIES|HAVE_VISIBILITY)")
# The module grew and its tail moved between releases. See docs/headers.md.
MOVED = re.compile(r"pmix_server_module_t( size|\.session_control)")


def compile_with(flags: list[str], source: str) -> str:
    command = ["gcc", "-xc", "-", *flags]
    return subprocess.run(command, input=INCLUDES + source, stdout=subprocess.PIPE, text=True, check=True).stdout


def macros(flags: list[str]) -> dict[str, str]:
    """Each name, with its parameter list or else its body."""
    found = re.findall(r"^#define (PMIX_\w+|pmix_\w+)(\(.*?\)| .+)", compile_with([*flags, "-E", "-dM"], ""), re.MULTILINE)
    return {name: rest for name, rest in found if not OF_THE_RELEASE.match(name)}


def probes(stock: list[str]) -> list[str]:
    """Statements that print each constant, size and offset that stock declares."""
    declarations = compile_with([*stock, "-E", "-P"], "")
    numbers = {}
    for enumerators in re.findall(r"typedef enum \{([^}]*)\} pmix_", declarations):
        numbers |= {name: name for name in re.findall(r"PMIX_\w+", enumerators)}
    statements = []
    for name, rest in macros(stock).items():
        if rest.startswith(' "'):
            statements.append(f'printf("{name}=%s\\n", {name});')
        elif re.match(r" [-(\dUP]", rest):
            numbers |= {name: name, f"{name} size": f"sizeof({name})"}
    for name in set(re.findall(r"\b(pmix_\w+_t)[;\[]", declarations)):
        numbers[f"{name} size"] = f"sizeof({name})"
    union = r"union \{([^{}]*)\} data;\s*(?=\} pmix_value_t)"
    for member in re.findall(r"(\w+);", re.findall(union, declarations)[0]):
        numbers[f"data.{member} size"] = f"sizeof(((pmix_value_t *) 0)->data.{member})"
    for body, name in re.findall(r"\{([^{}]*)\} (pmix_\w+_t);", re.sub(union, "data;", declarations)):
        for field in re.findall(r"(\w+);", body):
            numbers[f"{name}.{field} offset"] = f"offsetof({name}, {field})"
            numbers[f"{name}.{field} size"] = f"sizeof((({name} *) 0)->{field})"
    kept = {label: number for label, number in numbers.items() if not MOVED.match(label)}
    return statements + [f'printf("{label}=%lld\\n", (long long) ({number}));' for label, number in kept.items()]


def measure(flags: list[str], statements: list[str], work: Path) -> dict[str, str]:
    compile_with([*flags, "-o", str(work / "probe")], "int main(void) {\n" + "\n".join(statements) + "\n}")
    return dict(line.split("=", 1) for line in subprocess.check_output(work / "probe", text=True).splitlines())


def signatures(flags: list[str], work: Path) -> dict[str, list[str]]:
    """The return and parameter types of each function and callback, as the compiler spells them."""
    callbacks = re.findall(r"typedef (\w+) \(\*(pmix_\w+_t)\)(\([^;]*;)", compile_with([*flags, "-E", "-P"], ""))
    as_functions = "".join(f"{result} PMIx_{name}{parameters}" for result, name, parameters in callbacks)
    compile_with([*flags, "-fsyntax-only", "-aux-info", str(work / "list")], as_functions)
    found = re.findall(r"extern (.*?) ?(PMIx_\w+) \((.*)\);", (work / "list").read_text())
    return {name: [result, *parameters.split(", ")] for result, name, parameters in found}


def accepts(ours: list[str], theirs: list[str], name: str) -> bool:
    """A function may promise more `const` than stock's does; a callback type has to be the same."""
    if name.endswith("_t") or len(ours) != len(theirs) or ours[0] != theirs[0]:
        return ours == theirs
    return all(a == b or (a == f"const {b}" and "**" not in b) for a, b in zip(ours, theirs, strict=True))


def main(stock: list[str]) -> int:
    with tempfile.TemporaryDirectory() as directory:
        work = Path(directory)
        statements = probes(stock)
        our_values, their_values = measure(OURS, statements, work), measure(stock, statements, work)
        our_types, their_types = signatures(OURS, work), signatures(stock, work)
    our_macros, their_macros = macros(OURS), macros(stock)

    faults = [f"{key}: {our_values[key]}, not {want}" for key, want in their_values.items() if our_values[key] != want]
    for name, rest in their_macros.items():
        if name not in our_macros or (rest[0] == "(" and our_macros[name].count(",") != rest.count(",")):
            faults.append(f"{name}: missing, or takes other arguments")
    for name, want in their_types.items():
        if name not in our_types:
            faults.append(f"{name}: not declared")
        elif not accepts(our_types[name], want, name):
            faults.append(f"{name}: {our_types[name]}, not {want}")

    for fault in faults:
        print(fault)
    print(f"{len(their_values)} values, {len(their_macros)} macros, {len(their_types)} signatures: {len(faults)} differ")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
