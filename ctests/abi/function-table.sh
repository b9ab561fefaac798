#!/bin/sh
# Usage: function-table.sh LIBRARY TABLE OBJECT...
#
# Prints docs/functions.md from what LIBRARY exports and the test OBJECTs call. A function keeps the test that
# TABLE names for as long as that test calls it. Fails if a function is missing or untested, or an export is stray.
set -eu
library=$1 table=$2
shift 2
export LC_ALL=C

cat <<'END'
# Functions

Every function of OpenPMIx 4.2, 5.0 and 6.1, and this library's own additions. The only other export is the array
`pmix_framework_names`. A call that needs an upcall which the host lacks returns `PMIX_ERR_NOT_SUPPORTED`.

`make function-table` writes this page from the built library and the compiled tests, and `make check` fails if it is stale.

| Function | State | Called by |
|---|---|---|
END

{
    sed 's/^/listed /' "$(dirname "$0")/functions.txt"
    nm -D --defined-only "$library" | awk '{ print "exported", $3 }'
    nm -A -u "$@" | sed -n 's|.*\(ctests/.*\)\.o:.* \(PMIx_.*\)|called \2 \1.c|p'
    [ ! -f "$table" ] || awk -F '[][`]' '/^. .PMIx_/ { print "named", $2, $4 }' "$table"
} | sort -k2,2 -k1,1 -k3,3 | awk '
    !($2 in seen) { seen[$2]; names[++count] = $2 }
    $1 == "called" && !($2 in test) || $1 == "named" && ("called", $2, $3) in fact { test[$2] = $3 }
    { fact[$1, $2, $3] }
    function complain(name, fault) { print name, fault | "cat >&2"; failed = 1 }
    END {
        for (i = 1; i <= count; i++) {
            name = names[i]; listed = ("listed", name, "") in fact; exported = ("exported", name, "") in fact
            if (name == "pmix_framework_names" || !listed && !exported) continue
            if (!exported) complain(name, "is not exported")
            else if (name !~ /^PMIx_/) complain(name, "must not be exported")
            else if (!(name in test)) complain(name, "is called by no test")
            else printf "| `%s` | %s | [%s](../%s) |\n", name, listed ? "Implemented" : "Our addition", test[name], test[name]
        }
        if (!(("exported", "pmix_framework_names", "") in fact)) complain("pmix_framework_names", "is not exported")
        exit failed
    }'
